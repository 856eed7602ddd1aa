<!--
@component
The diff of a result, with its details beside it. The diff stays at the commit that the person
opened, until they ask for a newer one.
-->
<script lang="ts">
  import { Columns2, History, PanelLeft } from '@lucide/svelte';
  import { tick, untrack } from 'svelte';
  import { MediaQuery } from 'svelte/reactivity';

  import { api } from '../../api/routes';
  import type { ReportResult, Review } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Callout from '../../components/Callout.svelte';
  import Skeleton from '../../components/Skeleton.svelte';
  import { runShortcut } from '../../lib/keys';
  import { Resource } from '../../lib/resource.svelte';
  import Details from './Details.svelte';
  import DiffView from './diff/DiffView.svelte';
  import type { ReviewDraft } from './draft.svelte';

  interface Props {
    result: ReportResult;
    /** The latest, and the one whose diff is on the screen. */
    review: Review;
    shown: Review;
    draft: ReviewDraft;
    onshowlatest: () => void;
  }

  let { result, review, shown, draft, onshowlatest }: Props = $props();

  const SPLIT = 'split diff';
  const isNarrow = new MediaQuery('width < 1000px');
  const id = $derived(result.id);
  let isSplit = $state(localStorage.getItem(SPLIT) !== null);
  let hasDetails = $derived(!isNarrow.current);
  let isOnlyNew = $state(false);
  let view = $state<DiffView>();

  const since = $derived((isOnlyNew && shown.lastLooked) || undefined);
  const diff = new Resource(async () => {
    const sides = { base: shown.base, commit: shown.commit, since };
    return { ...sides, files: await api.diff(id, sides) };
  });
  const hasNewer = $derived(review.commit !== shown.commit || review.base !== shown.base);
  $effect(() => {
    const drawn = diff.value;
    if (drawn && !untrack(() => hasNewer))
      api.noteSeen(id, { commit: drawn.commit }).catch(console.warn);
  });

  function toggleSplit(): void {
    isSplit = !isSplit;
    if (isSplit) localStorage.setItem(SPLIT, '');
    else localStorage.removeItem(SPLIT);
  }

  function toggleOnlyNew(): void {
    // What another base adds to the diff is in no new commit, so the whole of it is shown.
    isOnlyNew = hasNewer
      ? review.into === shown.into && review.commit !== shown.commit
      : !isOnlyNew;
    if (hasNewer) onshowlatest();
  }

  async function show(path: string, atFinding?: boolean): Promise<void> {
    if (isNarrow.current) hasDetails = false;
    await tick();
    await view?.show(path, atFinding);
  }

  function onkeydown(event: KeyboardEvent): void {
    runShortcut(event, { s: toggleSplit, l: toggleOnlyNew, d: () => (hasDetails = !hasDetails) });
  }
</script>

<svelte:window {onkeydown} />

<div class="inline tools">
  <Button
    look="quiet"
    icon={PanelLeft}
    aria-pressed={hasDetails}
    onclick={() => (hasDetails = !hasDetails)}
  >
    Details
  </Button>
  <Button look="quiet" icon={Columns2} aria-pressed={isSplit} onclick={toggleSplit}>Split</Button>
  {#if shown.lastLooked && !hasNewer}
    <Button look="quiet" icon={History} aria-pressed={isOnlyNew} onclick={toggleOnlyNew}>
      Since I last looked
    </Button>
  {/if}
  <p class="grow muted small clip">
    <code>{shown.commit.slice(0, 10)}</code> into <code>{shown.into}</code>
  </p>
</div>
{#if hasNewer}
  <Callout tone="accent" text="The branch or its base has moved since you opened this diff.">
    <Button onclick={toggleOnlyNew}>Show what is new</Button>
  </Callout>
{/if}
{#if diff.failure}
  <Callout tone="bad" text={diff.failure.message}>
    <Button onclick={diff.reload}>Try again</Button>
  </Callout>
{/if}

<div class={['panes', { both: hasDetails && !isNarrow.current }]}>
  {#if hasDetails}<Details {result} {review} files={diff.value?.files} onshow={show} />{/if}
  {#if !hasDetails || !isNarrow.current}
    <div class="pane">
      {#if diff.value?.files.length}
        <DiffView
          files={diff.value.files}
          threads={review.threads}
          {draft}
          commit={diff.value.commit}
          {isSplit}
          isWhole={!diff.value.since}
          takesComments={result.actions.includes('askForChanges')}
          bind:this={view}
        />
      {:else if diff.value}
        <p class="padded muted">
          {diff.value.since
            ? 'Nothing of its own has changed since you last looked.'
            : 'It changes nothing.'}
        </p>
      {:else if !diff.failure}
        <div class="padded"><Skeleton /></div>
      {/if}
    </div>
  {/if}
</div>

<style>
  .tools {
    gap: 4px;
    padding: 4px 24px 4px 12px;
    border-block: 1px solid var(--line);
  }
  .tools p {
    text-align: end;
  }
  .panes {
    display: grid;
    flex: 1;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr);
    min-height: 0;
  }
  .both {
    grid-template-columns: clamp(290px, 28%, 440px) minmax(0, 1fr);
  }
  .pane {
    position: relative;
    display: flex;
    flex-direction: column;
    background: var(--surface);
  }
  .both .pane {
    border-left: 1px solid var(--line);
  }
</style>
