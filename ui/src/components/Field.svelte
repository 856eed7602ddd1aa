<!-- @component A form control with its label, hint and error. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  import FieldError from './FieldError.svelte';
  import Sentence from './Sentence.svelte';

  interface Props {
    label: string;
    hint?: string;
    /** What the worker calls the value, so that a refusal of it is shown here. */
    path?: string;
    children: Snippet;
  }

  let { label, hint, path, children }: Props = $props();
</script>

<label data-setting={label} data-key={path}>
  <span class="name">{label}</span>
  <span class="inline">{@render children()}</span>
  <FieldError {path} />
  {#if hint}<span class="muted small"><Sentence text={hint} /></span>{/if}
</label>

<style>
  label {
    display: grid;
    gap: 5px;
  }
  .name {
    font-weight: 500;
  }
</style>
