<!-- @component Why a value was refused. It marks the controls that share its parent element. -->
<script lang="ts">
  import { untrack } from 'svelte';

  import { currentForm } from '../lib/form.svelte';
  import { reveal } from '../lib/reveal';
  import Sentence from './Sentence.svelte';

  interface Props {
    /** What the worker calls the value. */
    path?: string;
    /** For what the page has found out by itself. */
    error?: string;
  }

  let { path, error }: Props = $props();
  const form = currentForm();
  const advice = $derived(error ?? (path ? form?.adviceFor(path) : undefined));

  $effect(() => (path ? form?.addField(path) : undefined));

  function mark(node: HTMLElement): () => void {
    const controls = node.parentElement?.querySelectorAll('input, select, textarea') ?? [];
    controls.forEach((control) => control.setAttribute('aria-invalid', 'true'));
    untrack(() => void reveal(node.parentElement ?? node, 'nearest'));
    return () => controls.forEach((control) => control.removeAttribute('aria-invalid'));
  }
</script>

{#if advice}
  <span class="field-error small" role="alert" {@attach mark}>
    <Sentence text={advice.replace(/\.?$/, '.')} />
  </span>
{/if}

<style>
  span {
    display: block;
    flex-basis: 100%;
    color: var(--bad);
  }
  :global(:is(select, textarea)[aria-invalid='true']) {
    border-color: var(--bad);
    outline-color: var(--bad);
  }
</style>
