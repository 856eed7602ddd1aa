<!-- @component A part of a page, with a heading and an optional count. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  let {
    title,
    count,
    aside,
    children,
  }: { title: string; count?: number; aside?: Snippet; children: Snippet } = $props();
</script>

<section aria-label={title}>
  <div class="inline">
    <h2>{title}</h2>
    <span class="grow muted">{count || ''}</span>
    {@render aside?.()}
  </div>
  {@render children()}
</section>

<style>
  section {
    display: flex;
    flex-direction: column;
    gap: 8px;
  }
</style>
