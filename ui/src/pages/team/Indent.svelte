<!-- @component The indent and arrow that show a row's depth in a tree. -->
<script lang="ts">
  import { CornerDownRight } from '@lucide/svelte';

  let { depth }: { depth: number } = $props();
</script>

{#if depth}
  <span class="inline muted" style:padding-left="{Math.min(depth - 1, 8) * 26}px">
    <CornerDownRight size={14} aria-hidden="true" />
    <span class="unseen">Level {depth + 1}</span>
  </span>
{/if}
