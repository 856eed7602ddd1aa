<!-- @component A radio button as a row. The children stand at its end. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  import Sentence from './Sentence.svelte';

  interface Props {
    group: string;
    title: string;
    text: string;
    checked: boolean;
    onchoose?: () => void;
    children?: Snippet;
  }

  let { group, title, text, checked, onchoose, children }: Props = $props();
</script>

<label class="row">
  <input type="radio" name={group} {checked} onchange={onchoose} />
  <span class="grow">
    <span class="name">{title}</span>
    <span class="muted small"><Sentence {text} /></span>
  </span>
  {@render children?.()}
</label>

<style>
  label {
    cursor: pointer;
  }
  label:has(:checked) {
    background: var(--accent-wash);
  }
  .name {
    display: block;
    font-weight: 500;
  }
</style>
