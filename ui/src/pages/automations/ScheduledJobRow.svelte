<!-- @component One scheduled job, with its last run and when it is next due. -->
<script lang="ts">
  import { Pencil, Zap } from '@lucide/svelte';

  import { api } from '../../api/routes';
  import type { ScheduledJobStatus } from '../../api/types';
  import Badge from '../../components/Badge.svelte';
  import Button from '../../components/Button.svelte';
  import { dateAndClock, nowByMinute } from '../../lib/format';
  import { followRequest } from '../../lib/requests.svelte';

  let { job, onedit }: { job: ScheduledJobStatus; onedit: () => void } = $props();
  const { id, prompt, query, workflow, when, nextAt, skipped, lastRun } = $derived(job);
  const next = $derived.by(() => {
    if (nextAt === null) return 'Turned off';
    return nextAt <= nowByMinute() ? 'Due now' : `Next on ${dateAndClock(nextAt)}`;
  });
</script>

<li class="row">
  <div class="grow">
    {#if lastRun}<a class="row-link clip" href="#/runs/{lastRun.id}">{id}</a>{:else}<h3
        class="clip"
      >
        {id}
      </h3>{/if}
    <p class="small clip">{workflow ? `The workflow ${workflow}. ` : ''}{prompt ?? query}</p>
    <p class="muted small">{when} · {next}{skipped ? ` · Skipped last time: ${skipped}` : ''}</p>
  </div>
  {#if lastRun}<Badge status={lastRun.status} />{/if}
  <Button
    icon={Zap}
    aria-label="Run {id} now"
    onclick={() => api.runAutomation(id).then(followRequest)}
  />
  <Button look="quiet" icon={Pencil} aria-label="Edit {id}" onclick={onedit} />
</li>
