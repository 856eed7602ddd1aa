<!-- @component The checks, review and age of the pull request that a run opened. -->
<script lang="ts">
  import type { Run } from '../../api/types';
  import Sentence from '../../components/Sentence.svelte';
  import { duration, nowByMinute } from '../../lib/format';
  import { pullFacts, type Fact } from '../result/pullFacts';

  let { run }: { run: Run } = $props();
  const facts = $derived.by((): Fact[] => {
    const { pull, mergedAt, endedAt } = run;
    if (endedAt === null) return [];
    if (mergedAt !== null) return [[`Merged after ${duration(mergedAt - endedAt)}`, 'good']];
    const age: Fact = [`Open for ${duration(nowByMinute() - endedAt)}`, 'neutral'];
    return [...(pull ? pullFacts(pull) : []), age];
  });
</script>

<p class="inline wrap small facts">
  {#each facts as [words, tone] (words)}<span data-tone={tone}>{words}</span>{/each}
</p>
{#if run.pull?.stuck && run.mergedAt === null}<p class="small">
    <Sentence text={run.pull.stuck} />
  </p>{/if}

<style>
  .facts {
    gap: 4px;
    margin: 4px 0 2px;
  }
  span {
    padding: 0 8px;
    border-radius: 99px;
    background: var(--wash);
    color: var(--tone);
    font-size: 12px;
  }
</style>
