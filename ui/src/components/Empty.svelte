<!-- @component What a list or a page shows when it has no content. -->
<script lang="ts">
  import type { LucideIcon } from '@lucide/svelte';
  import type { Snippet } from 'svelte';

  import Sentence from './Sentence.svelte';

  interface Props {
    icon: LucideIcon;
    title: string;
    text: string;
    children?: Snippet;
  }

  let { icon: Icon, title, text, children }: Props = $props();
</script>

<div class="panel">
  <span><Icon size={18} aria-hidden="true" /></span>
  <strong>{title}</strong>
  <p class="muted"><Sentence {text} /></p>
  {@render children?.()}
</div>

<style>
  div {
    display: grid;
    justify-items: center;
    gap: 4px;
    padding: 24px;
    text-align: center;
  }
  span {
    display: flex;
    margin-bottom: 6px;
    padding: 9px;
    border-radius: 50%;
    background: var(--accent-wash);
    color: var(--accent);
  }
  p {
    max-width: 440px;
  }
  p:not(:last-child) {
    margin-bottom: 10px;
  }
</style>
