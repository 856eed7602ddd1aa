<!-- @component A run's follow-up, and the lines that it may have put out of date. -->
<script lang="ts">
  import type { Run } from '../../api/types';

  let { run }: { run: Run } = $props();
</script>

{#if run.followUp}<p class="small clip">
    <span class="muted">Follow-up:</span>
    {run.followUp}
  </p>{/if}
{#each run.drift as line, index (index)}<p class="small clip" title={line}>
    <span class="muted">Drift:</span>
    {line}
  </p>{/each}
