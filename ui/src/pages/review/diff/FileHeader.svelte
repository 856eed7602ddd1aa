<!-- @component The heading of one file of a diff. It folds and unfolds the file. -->
<script lang="ts">
  import { ChevronRight } from '@lucide/svelte';

  import type { FileDiff, FileMode } from '../../../api/types';

  let { file, isFolded, ontoggle }: { file: FileDiff; isFolded: boolean; ontoggle: () => void } =
    $props();
  const MODES: Record<FileMode, string> = {
    plain: 'plain file',
    executable: 'executable',
    link: 'symbolic link',
    submodule: 'submodule',
  };
  const remarks = $derived(
    [
      file.change === 'added' && 'new',
      file.change === 'deleted' && 'deleted',
      file.oldPath && `was ${file.oldPath}`,
      file.oldMode
        ? `${MODES[file.oldMode]} → ${MODES[file.mode]}`
        : file.mode !== 'plain' && MODES[file.mode],
      file.isGenerated && 'generated',
    ].filter(Boolean),
  );
</script>

<button type="button" class="inline" tabindex="-1" aria-expanded={!isFolded} onclick={ontoggle}>
  <span class={['inline muted', { turned: !isFolded }]}>
    <ChevronRight size={14} aria-hidden="true" />
  </span>
  <span class="grow">
    <span class="path">{file.path}</span> <span class="muted small">{remarks.join(' · ')}</span>
  </span>
  {#if file.lines}
    <span class="toned small figure" data-tone="good">+{file.lines[0]}</span>
    <span class="toned small figure" data-tone="bad">−{file.lines[1]}</span>
  {/if}
</button>

<style>
  button {
    width: 100%;
    padding: 7px 14px 7px 10px;
    border: solid var(--line);
    border-width: 1px 0;
    background: var(--sunken);
    text-align: start;
    cursor: pointer;
  }
  .path {
    margin-right: 4px;
    font: 600 12px var(--mono);
  }
  .turned {
    rotate: 90deg;
  }
</style>
