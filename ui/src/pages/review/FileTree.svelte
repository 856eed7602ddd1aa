<!-- @component The changed files by their folders. A click shows one in the diff. -->
<script lang="ts">
  import { Folder } from '@lucide/svelte';
  import { Virtualizer } from 'virtua/svelte';

  import type { FileDiff } from '../../api/types';
  import ToneIcon from '../../components/ToneIcon.svelte';
  import { toneOfFinding } from '../../lib/tones';
  import { treeOf } from './tree';

  let { files, onshow }: { files: FileDiff[]; onshow: (path: string) => void } = $props();

  const ROW_HEIGHT = 26;
  const MOST_ROWS = 10;
  const rows = $derived(treeOf(files));
</script>

<div class="tree" style:height="{Math.min(rows.length, MOST_ROWS + 0.5) * ROW_HEIGHT}px">
  <Virtualizer data={rows} getKey={(row) => row.key} itemSize={ROW_HEIGHT}>
    {#snippet children({ name, depth, file })}
      {#if file}
        <button
          type="button"
          class={['inline small', { muted: file.isGenerated }]}
          style:--depth={depth}
          title={file.path}
          onclick={() => onshow(file.path)}
        >
          <span class={['grow clip', file.change]}>{name}</span>
          {#if file.findings[0]}<ToneIcon
              tone={toneOfFinding(file.findings[0])}
              label="Has a finding"
            />{/if}
          {#if file.lines}<span class="muted figure">+{file.lines[0]} −{file.lines[1]}</span>{/if}
        </button>
      {:else}
        <p class="inline small muted" style:--depth={depth}>
          <Folder size={13} aria-hidden="true" /><span class="clip">{name}</span>
        </p>
      {/if}
    {/snippet}
  </Virtualizer>
</div>

<style>
  .tree {
    /* The scroll bar lies over the content, so it gets a margin of its own. */
    margin-inline: -6px -12px;
    padding-right: 6px;
    overflow-y: auto;
  }
  button,
  p {
    gap: 6px;
    width: 100%;
    height: 26px;
    padding: 0 6px 0 calc(6px + var(--depth) * 19px);
    border: 0;
    border-radius: var(--radius);
    background: none;
    text-align: start;
    outline-offset: -2px;
  }
  button:hover {
    background: var(--sunken);
    cursor: pointer;
  }
  .deleted {
    text-decoration: line-through;
  }
</style>
