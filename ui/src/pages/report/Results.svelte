<!-- @component The results in the order to merge. Some can be chosen, and merged in one go. -->
<script lang="ts">
  import { Coffee, GitMerge } from '@lucide/svelte';
  import { SvelteSet } from 'svelte/reactivity';

  import type { Report, ReportResult, RunId } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Empty from '../../components/Empty.svelte';
  import Loaded from '../../components/Loaded.svelte';
  import Section from '../../components/Section.svelte';
  import { runShortcut } from '../../lib/keys';
  import type { Resource } from '../../lib/resource.svelte';
  import { toast } from '../../lib/toast.svelte';
  import { canMerge, readyToMerge, withThoseBelow, type Chosen } from '../result/choices';
  import MergeDialog from '../result/MergeDialog.svelte';
  import { dismiss } from '../run/dismiss';
  import ResultRow from './ResultRow.svelte';

  let { report }: { report: Resource<Report> } = $props();

  const results = $derived(report.value?.toReview ?? []);
  const chosenIds = new SvelteSet<RunId>();
  const chosen = $derived(results.filter((it) => chosenIds.has(it.id) && canMerge(it)));
  const ready = $derived(readyToMerge(results));
  let toMerge = $state.raw<Chosen[]>([]);

  function isFooting(result: ReportResult): boolean {
    return (results[results.indexOf(result) + 1]?.depth ?? 0) > result.depth;
  }

  function toggle({ id }: ReportResult): void {
    if (!chosenIds.delete(id)) chosenIds.add(id);
  }

  function chooseReady(): void {
    const hasAll = ready.every(({ id }) => chosenIds.has(id));
    chosenIds.clear();
    if (!hasAll) for (const { id } of ready) chosenIds.add(id);
  }

  function askToMerge(some: ReportResult[]): void {
    if (some.every(canMerge)) toMerge = withThoseBelow(some, results);
    else toast.show('It cannot be merged from here as it is. Open it with Enter.', 'neutral');
  }

  function markReviewed({ id, title }: ReportResult): Promise<void> {
    return dismiss(id, `Marked “${title}” as reviewed`);
  }

  function onkeydown(event: KeyboardEvent): void {
    const id = document.activeElement?.closest<HTMLElement>('[data-run]')?.dataset.run;
    const focused = results.filter((it) => it.id === Number(id));
    runShortcut(event, {
      a: chooseReady,
      x: () => focused.filter(canMerge).forEach(toggle),
      m: () => askToMerge(chosen.length ? chosen : focused),
      e: () =>
        focused
          .filter((it) => !isFooting(it))
          .map((result) => markReviewed(result).catch(toast.showFailure)),
    });
  }
</script>

<svelte:window {onkeydown} />

<Section title="To review" count={results.length}>
  {#snippet aside()}
    {#if chosen.length}
      <Button look="primary" icon={GitMerge} onclick={() => askToMerge(chosen)}>
        Merge these in order
      </Button>
    {:else if ready.length > 1}
      <Button look="quiet" onclick={chooseReady}>Choose all that are ready</Button>
    {/if}
  {/snippet}
  <Loaded from={report}>
    {#if results.length}
      <ul class="panel">
        {#each results as result, place (result.id)}
          <ResultRow
            {result}
            continuesStack={(results[place + 1]?.depth ?? 0) > 0}
            isFooting={isFooting(result)}
            isChosen={chosen.includes(result)}
            onchoose={() => toggle(result)}
            onmerge={() => askToMerge([result])}
            ondismiss={() => markReviewed(result)}
          />
        {/each}
      </ul>
    {:else}
      <Empty
        icon={Coffee}
        title="Nothing to review"
        text="Finished work waits here until it is merged."
      />
    {/if}
  </Loaded>
</Section>

{#if toMerge.length}
  <MergeDialog
    chosen={toMerge}
    onclose={() => (toMerge = [])}
    onconfirm={() => chosenIds.clear()}
  />
{/if}
