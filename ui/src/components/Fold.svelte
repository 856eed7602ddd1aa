<!-- @component What few people need, folded away under one line. -->
<script lang="ts">
  import { ChevronRight } from '@lucide/svelte';
  import type { Snippet } from 'svelte';

  import { onReveal } from '../lib/reveal';

  let { title, children }: { title: string; children: Snippet } = $props();
  let isOpen = $state(false);
</script>

<details bind:open={isOpen} {@attach onReveal(() => (isOpen = true))}>
  <summary class="inline muted"><ChevronRight size={14} aria-hidden="true" />{title}</summary>
  <div class="stack">{@render children()}</div>
</details>

<style>
  summary {
    gap: 4px;
    width: fit-content;
    padding: 3px 0;
    border-radius: var(--radius);
    font-weight: 500;
    list-style: none;
    cursor: pointer;
  }
  summary::-webkit-details-marker {
    display: none;
  }
  summary:hover {
    color: var(--text);
  }
  [open] > summary > :global(svg) {
    rotate: 90deg;
  }
  div {
    margin-top: 8px;
  }
</style>
