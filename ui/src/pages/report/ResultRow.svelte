<!-- @component One result on the report: its verdict, its facts, and what can be done with it. -->
<script lang="ts">
  import { Check, ExternalLink, GitMerge } from '@lucide/svelte';

  import { api } from '../../api/routes';
  import type { ReportResult } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Sentence from '../../components/Sentence.svelte';
  import { ticketLabel } from '../../lib/format';
  import MergeProgress from '../result/MergeProgress.svelte';
  import ResultFacts from '../result/ResultFacts.svelte';
  import VerdictBadge from '../result/VerdictBadge.svelte';
  import FollowUps from '../run/FollowUps.svelte';

  interface Props {
    result: ReportResult;
    /** Whether the next row is stacked on this one, or on one below this. */
    continuesStack: boolean;
    /** Whether another is stacked on this one, which keeps it on the report. */
    isFooting: boolean;
    isChosen: boolean;
    onchoose: () => void;
    onmerge: () => void;
    ondismiss: () => Promise<void>;
  }

  let { result, continuesStack, isFooting, isChosen, onchoose, onmerge, ondismiss }: Props =
    $props();
  const { id, title, verdict, actions, depth, stackedOn } = $derived(result);
  const canMerge = $derived(actions.includes('merge'));
</script>

<li class={['row', { chosen: isChosen, above: depth > 0, below: continuesStack }]} data-run={id}>
  <span class="mark">
    {#if canMerge}
      <input type="checkbox" aria-label="Choose “{title}”" checked={isChosen} onchange={onchoose} />
    {:else}
      <span class="dot"></span>
    {/if}
  </span>
  <div class="grow">
    <a class="row-link clip" href={actions.includes('review') ? `#/review/${id}` : `#/runs/${id}`}>
      {title}
    </a>
    <ResultFacts {result} />
    <p class="small reason">
      <VerdictBadge {verdict} />
      <Sentence text={verdict?.reason ?? result.summary ?? 'No change was needed.'} />
      {#if stackedOn}<span class="muted">Builds on {ticketLabel(stackedOn.key)}.</span>{/if}
    </p>
    {#each result.together?.clashes ?? [] as { key, branch, cause } (branch)}
      <p class="small toned" data-tone="bad">
        <Sentence text="Clashes with {ticketLabel(key)}: when both are merged, {cause}" />
      </p>
    {/each}
    <FollowUps run={{ ...result, drift: result.drift.slice(0, 3) }} />
    <MergeProgress merge={result.merge} />
  </div>
  <div class="inline buttons">
    {#if actions.includes('cancelMerge')}
      <Button onclick={() => api.cancelMerge(id)}>Cancel</Button>
    {:else if canMerge && verdict?.level === 'ready'}
      <Button icon={GitMerge} onclick={onmerge}>Merge</Button>
    {/if}
    {#if result.prUrl}<Button
        look="quiet"
        icon={ExternalLink}
        aria-label="Open pull request"
        href={result.prUrl}
      />{/if}
    <Button
      look="quiet"
      icon={Check}
      aria-label="Mark as reviewed"
      disabled={isFooting}
      onclick={ondismiss}
    />
  </div>
</li>

<style>
  .row {
    align-items: flex-start;
  }
  .chosen {
    background: var(--accent-wash);
  }
  .mark {
    position: relative;
    z-index: 1;
    display: grid;
    flex: 0 0 16px;
    height: 20px;
    place-items: center;
  }
  .dot {
    width: 8px;
    height: 8px;
    border-radius: 50%;
    background: var(--line-strong);
  }
  .reason {
    margin-top: 3px;
  }
  .buttons {
    align-self: center;
    gap: 2px;
  }
  /* A stack is one block, with a line that joins its marks. */
  li.row.above {
    border-top: 0;
  }
  .above::before,
  .below::after {
    content: '';
    position: absolute;
    left: 23px;
    width: 2px;
    background: var(--accent-solid);
  }
  .above::before {
    top: 0;
    height: 9px;
  }
  .below::after {
    top: 31px;
    bottom: 0;
  }
</style>
