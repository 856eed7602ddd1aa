<!-- @component A row with a label, and the one control that it names. -->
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

<label class="row" data-setting={label} data-key={path}>
  <span class="grow">
    <span class="name">{label}</span>
    {#if hint}<span class="muted small"><Sentence text={hint} /></span>{/if}
  </span>
  <span class="control">{@render children()}</span>
  <FieldError {path} />
</label>

<style>
  label {
    flex-wrap: wrap;
    row-gap: 2px;
  }
  label > :global(.field-error) {
    text-align: end;
  }
  .name {
    display: block;
    font-weight: 500;
  }
  .control {
    display: flex;
    justify-content: end;
    width: 150px;
  }
</style>
