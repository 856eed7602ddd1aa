<!-- @component One changed file, which opens to show its diff. -->
<script lang="ts">
  import { ChevronRight } from '@lucide/svelte';

  import { api } from '../../api/routes';
  import type { ChangedFile, RunId } from '../../api/types';
  import Patch from './Patch.svelte';

  let { run, file, startsOpen }: { run: RunId; file: ChangedFile; startsOpen: boolean } = $props();
  let open = $derived(startsOpen);
</script>

<details bind:open>
  <summary class="row">
    <span class={['inline muted', { turned: open }]}>
      <ChevronRight size={14} aria-hidden="true" />
    </span>
    <span class="grow path">{file.path}</span>
    {#if file.lines}
      <span class="toned small figure" data-tone="good">+{file.lines[0]}</span>
      <span class="toned small figure" data-tone="bad">−{file.lines[1]}</span>
    {:else}
      <span class="muted small">binary</span>
    {/if}
  </summary>
  {#if open}<Patch load={() => api.patch(run, file.path)} />{/if}
</details>

<style>
  details:not(:first-child) {
    border-top: 1px solid var(--line);
  }
  summary {
    gap: 8px;
    outline-offset: -2px;
    cursor: pointer;
  }
  summary::-webkit-details-marker {
    display: none;
  }
  .path {
    font: 12px var(--mono);
  }
  .turned {
    rotate: 90deg;
  }
</style>
