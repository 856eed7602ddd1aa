<!-- @component The outcomes of each week, as stacked columns. -->
<script lang="ts">
  import type { OutcomeCounts } from '../../api/types';
  import { HOUR, nowByMinute, shortDate } from '../../lib/format';
  import { inWords, KINDS, totalOf } from './kinds';

  let { weeks }: { weeks: OutcomeCounts[] } = $props();

  const WEEK = 7 * 24 * HOUR;
  const MOST_LABELS = 6;
  const tallest = $derived(Math.max(1, ...weeks.map(totalOf)));
  const labelEvery = $derived(Math.ceil(weeks.length / MOST_LABELS));
</script>

<ol aria-label="Each week">
  {#each weeks as counts, place (place)}
    {const age = $derived(weeks.length - 1 - place)}
    {const end = $derived(shortDate(nowByMinute() - age * WEEK))}
    {const words = $derived(`The week to ${end}: ${inWords(counts)}`)}
    <li title={words}>
      <span class="unseen">{words}</span>
      <div class="column" aria-hidden="true">
        {#each KINDS.filter(({ key }) => counts[key]) as { key, colour } (key)}
          <i style:height="{(counts[key] / tallest) * 84}%" style:background={colour}></i>
        {/each}
        <span class="muted small figure">{totalOf(counts) || ''}</span>
      </div>
      <span class="label muted small figure" aria-hidden="true">{age % labelEvery ? '' : end}</span>
    </li>
  {/each}
</ol>

<style>
  ol {
    display: flex;
  }
  li {
    position: relative;
    flex: 1;
    min-width: 0;
  }
  .column {
    display: flex;
    flex-direction: column-reverse;
    align-items: center;
    height: 130px;
    border-bottom: 1px solid var(--line-strong);
  }
  i {
    flex: none;
    width: min(28px, 70%);
    border-top: 1px solid var(--surface);
  }
  .label {
    display: flex;
    justify-content: center;
    height: 20px;
  }
</style>
