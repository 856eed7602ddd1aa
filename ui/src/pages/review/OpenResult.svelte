<!-- @component The review screen of a result that is open: its heading, its decisions and its diff. -->
<script lang="ts">
  import { CircleDot, ExternalLink, ScrollText } from '@lucide/svelte';
  import { onMount, untrack } from 'svelte';

  import { api } from '../../api/routes';
  import type { ReportResult, Review } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Callout from '../../components/Callout.svelte';
  import Sentence from '../../components/Sentence.svelte';
  import Skeleton from '../../components/Skeleton.svelte';
  import { Resource } from '../../lib/resource.svelte';
  import MergeProgress from '../result/MergeProgress.svelte';
  import ResultFacts from '../result/ResultFacts.svelte';
  import VerdictBadge from '../result/VerdictBadge.svelte';
  import Decisions from './Decisions.svelte';
  import { ReviewDraft } from './draft.svelte';
  import GitCommand from './GitCommand.svelte';
  import Reading from './Reading.svelte';

  let { result, ondecide }: { result: ReportResult; ondecide: () => void } = $props();

  const id = $derived(result.id);
  const draft = untrack(() => new ReviewDraft(result));
  // It asks the forge, so it is read again only when a comment or a round may have changed something.
  const news = $derived(
    JSON.stringify([result.commit, result.size, result.pull, result.verdict?.level === 'blocked']),
  );
  const review = new Resource(
    () => api.review(id),
    () => news,
  );
  let shown = $state.raw<Review>();
  $effect(() => void (shown ??= review.value));

  let heading = $state<HTMLElement>();
  onMount(() => heading?.focus());
</script>

<svelte:head><title>{result.title} · Nightjar</title></svelte:head>

<div class="screen">
  <div class="top">
    <div class="inline wrap">
      <h1 class="clip" tabindex="-1" title={result.title} bind:this={heading}>{result.title}</h1>
      {#if shown}<Decisions {result} commit={shown.commit} {draft} {ondecide} />{/if}
    </div>
    <div class="inline links">
      <div class="grow">
        <ResultFacts {result} />
        <p class="small verdict">
          <VerdictBadge verdict={result.verdict} />
          <Sentence text={result.verdict?.reason ?? ''} />
        </p>
        <MergeProgress merge={result.merge} />
      </div>
      {#if result.ticketUrl}<Button
          look="quiet"
          icon={CircleDot}
          aria-label="Open ticket"
          href={result.ticketUrl}
        />{/if}
      {#if result.prUrl}<Button
          look="quiet"
          icon={ExternalLink}
          aria-label="Open pull request"
          href={result.prUrl}
        />{/if}
      <Button look="quiet" icon={ScrollText} href="#/runs/{id}">The run</Button>
    </div>
    {#if shown?.gitCommand}<GitCommand command={shown.gitCommand} />{/if}
  </div>
  {#if review.failure}
    <Callout tone="bad" text={review.failure.message}>
      <Button onclick={review.reload}>Try again</Button>
    </Callout>
  {/if}
  {#if shown && review.value}
    <Reading
      {result}
      review={review.value}
      {shown}
      {draft}
      onshowlatest={() => (shown = review.value)}
    />
  {:else if !review.failure}
    <div class="padded"><Skeleton /></div>
  {/if}
</div>

<style>
  .screen {
    display: flex;
    flex-direction: column;
    height: 100%;
    min-height: 400px;
    --callout-radius: 0;
  }
  .top {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    padding: 14px 24px 10px;
  }
  h1 {
    flex: 1 1 260px;
    min-height: 32px;
    font-size: 18px;
    line-height: 32px;
  }
  .links {
    gap: 0;
  }
  .verdict {
    margin-top: 3px;
  }
</style>
