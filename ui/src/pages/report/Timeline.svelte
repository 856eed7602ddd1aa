<!-- @component The runs of the last 24 hours on a time axis, with their cost. -->
<script lang="ts">
  import { MoonStar } from '@lucide/svelte';

  import type { MissedWindowCause, Report } from '../../api/types';
  import Badge from '../../components/Badge.svelte';
  import Callout from '../../components/Callout.svelte';
  import Empty from '../../components/Empty.svelte';
  import Section from '../../components/Section.svelte';
  import {
    MINUTE,
    bareClock,
    clock,
    costOf,
    dollars,
    duration,
    nowByMinute,
    viewersZone,
  } from '../../lib/format';
  import { STATUS_TONES } from '../../lib/tones';

  let { report }: { report: Report } = $props();

  const PARTS = 4;
  const MISSED_HOURS_CAUSES: Record<MissedWindowCause, string> = {
    asleep: 'the machine was asleep',
    crashed: 'Nightjar had crashed, or the machine had lost power',
    stopped: 'Nightjar was not running',
  };
  const runs = $derived(
    report.runs.map((run) => ({ ...run, endedAt: run.endedAt ?? nowByMinute() })),
  );
  const costs = $derived(runs.flatMap((run) => run.costUsd ?? []));
  const spending = $derived.by(() => {
    const unknown = runs.length - costs.length;
    if (unknown && !costs.length) return 'cost unknown';
    const estimated = runs.some((run) => run.costIsEstimate) ? ' (estimated)' : '';
    const known = `${dollars(costs.reduce((all, cost) => all + cost, 0))}${estimated} of ${dollars(report.maxUsdPerDay)}`;
    if (unknown) return `at least ${known}, and ${unknown} unknown`;
    return runs.some((run) => run.costIsPartial) ? `at least ${known}` : known;
  });

  /** The shortest stretch with round labels that holds every run. */
  const axis = $derived.by(() => {
    const [first, last] = [runs[0]?.startedAt ?? 0, Math.max(...runs.map((run) => run.endedAt))];
    const fits = [1, 5, 15, 30, 60, 120, 180, 240, 420].map((minutes) => {
      const [step, round] = [minutes * MINUTE, Math.min(minutes, 60) * MINUTE];
      return { start: first - (first % round), step };
    });
    return (
      fits.find(({ start, step }) => start + PARTS * step >= last) ?? {
        start: first,
        step: (last - first) / PARTS,
      }
    );
  });

  const zone = $derived(viewersZone(axis.start));

  function percent(at: number): number {
    return Math.min(100, Math.max(0, ((at - axis.start) / (PARTS * axis.step)) * 100));
  }
</script>

{#snippet bar(kind: string, from: number, to: number)}
  <i class={kind} style:left="{percent(from)}%" style:width="{percent(to) - percent(from)}%"></i>
{/snippet}

<Section title="The last 24 hours">
  {#snippet aside()}
    <p class="muted small figure">{runs.length} of {report.maxRunsPerDay} runs · {spending}</p>
  {/snippet}
  {#each report.lapses as { cause, from, to } (from)}
    <Callout
      tone="warn"
      text="The working hours from {clock(from)} to {clock(to)} were lost ({duration(
        to - from,
      )}): {MISSED_HOURS_CAUSES[cause]}."
    />
  {/each}
  {#if runs.length}
    <div class="panel">
      <div class="row muted small" aria-hidden="true">
        <span class="grow inline">
          <span class="key"></span>Working hours{zone ? ` · Times in ${zone}` : ''}
        </span>
        <span class="track">
          {#each { length: PARTS + 1 }, part}
            <span class="tick figure" style:left="{(part / PARTS) * 100}%">
              {bareClock(axis.start + part * axis.step)}
            </span>
          {/each}
        </span>
        <span class="cost">Cost</span>
      </div>
      {#each runs as run (run.id)}
        <div class="row">
          <Badge status={run.status} />
          <div class="grow"><a class="row-link clip" href="#/runs/{run.id}">{run.title}</a></div>
          <span class="track" data-tone={STATUS_TONES[run.status]}>
            <span class="unseen">
              At {clock(run.startedAt)}, for {duration(run.endedAt - run.startedAt)}
            </span>
            {#each report.open as [from, to] (from)}{@render bar('open', from, to)}{/each}
            {@render bar('run', run.startedAt, run.endedAt)}
          </span>
          <span class="cost muted small figure">
            {costOf(run) ?? 'unknown'}
          </span>
        </div>
      {/each}
    </div>
  {:else}
    <Empty
      icon={MoonStar}
      title="A quiet night"
      text="No ticket was taken. The queue shows what is next, and why the rest waits."
    />
  {/if}
</Section>

<style>
  .row {
    padding-block: 7px;
  }
  .track {
    position: relative;
    flex: 0 0 42%;
    height: 20px;
    margin-left: 16px;
    pointer-events: none;
  }
  .tick {
    position: absolute;
    translate: -50%;
  }
  i {
    position: absolute;
  }
  .open {
    inset-block: -8px;
  }
  .open,
  .key {
    background: color-mix(in srgb, var(--accent-solid) 11%, transparent);
  }
  .key {
    width: 12px;
    height: 12px;
    box-shadow: inset 0 0 0 1px color-mix(in srgb, var(--accent-solid) 55%, transparent);
    border-radius: 3px;
  }
  .run {
    inset-block: 5px;
    min-width: 5px;
    border-radius: 3px;
    background: var(--tone);
  }
  .cost {
    width: 92px;
    text-align: right;
  }
</style>
