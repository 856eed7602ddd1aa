<!-- @component What has become of one agent's work in one repository. -->
<script lang="ts">
  import type { Outcomes } from '../../api/types';
  import Section from '../../components/Section.svelte';
  import { costOf, duration } from '../../lib/format';
  import { KINDS } from './kinds';
  import WeekChart from './WeekChart.svelte';

  let { outcomes }: { outcomes: Outcomes } = $props();
  const { repo, agent, total, weeks, millisToMerge, spent, usdPerMerged, failures } =
    $derived(outcomes);

  const CAUSES_SHOWN = 3;
  const merged = $derived(total.mergedUntouched + total.mergedAfterRounds);
  const decided = $derived(merged + total.closed);
  const figures = $derived({
    Merged: decided ? `${merged} of ${decided} decided` : '–',
    'Usual time to merge': millisToMerge === null ? '–' : duration(millisToMerge),
    'Cost of a merged result':
      costOf({ ...spent, costUsd: usdPerMerged }) ?? (merged ? 'Unknown' : '–'),
    'Spent in all': costOf(spent) ?? (agent ? 'Unknown' : '–'),
  });
</script>

<Section title="{repo} · {agent ?? 'before any agent began'}">
  <div class="panel padded stack">
    <dl>
      {#each Object.entries(figures) as [name, figure] (name)}
        <div>
          <dt class="muted small">{name}</dt>
          <dd>{figure}</dd>
        </div>
      {/each}
    </dl>
    <div class="chart">
      <WeekChart {weeks} />
      <ul class="small" aria-label="In all">
        {#each KINDS.filter(({ key }) => key !== 'branches' || total.branches) as { key, name, colour } (key)}
          <li class="inline">
            <i style:background={colour}></i><span class="grow">{name}</span>
            <span class="figure">{total[key]}</span>
          </li>
        {/each}
      </ul>
    </div>
    {#if failures.length}
      <h3 class="small">Commonest causes of failure</h3>
      <ul class="small">
        {#each failures.slice(0, CAUSES_SHOWN) as [cause, count] (cause)}
          <li class="inline">
            <span class="grow">{cause}</span>
            <span class="track"><i style:width="{(count / total.failed) * 100}%"></i></span>
            <span class="count figure">{count}</span>
          </li>
        {/each}
      </ul>
    {/if}
  </div>
</Section>

<style>
  dl {
    display: flex;
    flex-wrap: wrap;
    gap: 8px 40px;
  }
  dd {
    font-size: 16px;
    font-weight: 600;
  }
  .chart {
    display: grid;
    grid-template-columns: minmax(0, 1fr) 180px;
    align-items: center;
    gap: 28px;
  }
  li {
    padding-block: 2px;
  }
  i {
    display: block;
    flex: none;
    width: 10px;
    height: 10px;
    border-radius: 2px;
  }
  .track {
    flex: 0 0 35%;
    border-radius: 2px;
    background: var(--sunken);
  }
  .track i {
    background: var(--bad);
  }
  .count {
    min-width: 20px;
    text-align: end;
  }
</style>
