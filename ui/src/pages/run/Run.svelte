<!-- @component The page of one run: its status, actions, changes and transcript. -->
<script lang="ts">
  import { CircleDot, FileDiff, GitPullRequest, RotateCcw, Zap } from '@lucide/svelte';

  import { live } from '../../api/live.svelte';
  import { api } from '../../api/routes';
  import type { Billing, RunId } from '../../api/types';
  import Badge from '../../components/Badge.svelte';
  import Button from '../../components/Button.svelte';
  import Callout from '../../components/Callout.svelte';
  import ConfirmButton from '../../components/ConfirmButton.svelte';
  import HelpButton from '../../components/HelpButton.svelte';
  import Loaded from '../../components/Loaded.svelte';
  import Page from '../../components/Page.svelte';
  import Section from '../../components/Section.svelte';
  import { costOf, dateAndClock, ticketLabel } from '../../lib/format';
  import { followRequest } from '../../lib/requests.svelte';
  import { Resource } from '../../lib/resource.svelte';
  import { ENGINES } from '../../lib/runners';
  import { STATUS_TONES } from '../../lib/tones';
  import ApprovalCard from '../team/ApprovalCard.svelte';
  import Evidence from './Evidence.svelte';
  import Findings from './Findings.svelte';
  import FollowUps from './FollowUps.svelte';
  import Changes from './Changes.svelte';
  import { dismiss } from './dismiss';
  import MergeOrder from './MergeOrder.svelte';
  import Picture from './Picture.svelte';
  import PullRequestStatus from './PullRequestStatus.svelte';
  import Question from './Question.svelte';
  import Refusals from './Refusals.svelte';
  import { retry } from './retry';
  import Stages from './Stages.svelte';
  import RunTeam from './RunTeam.svelte';
  import Transcript from './Transcript.svelte';

  let { id }: { id: RunId } = $props();
  const detail = new Resource(
    () => api.run(id),
    () => [live.revision, live.settingsRevision],
  );
  const run = $derived(detail.value?.run);
  const hasOpenedPullRequest = $derived(run?.prUrl && ['ticket', 'automation'].includes(run.kind));

  const BILLING: Record<Billing, string> = {
    subscription: 'a subscription',
    metered: 'a metered key',
  };
  const tokens = (count: number | null): string => count?.toLocaleString('en') ?? '';
</script>

<Page
  title={run?.title ?? `Run ${id}`}
  subtitle={run &&
    (run.root
      ? `Session ${id} of run ${run.root} · ${run.repo} · ${ticketLabel(run.taskKey)}`
      : `Run ${id} · ${run.repo} · ${ticketLabel(run.taskKey)} · attempt ${run.attempt}`)}
>
  {#snippet actions()}
    {#if run && detail.value}
      {const { supersededBy, cancelRequested, actions, result } = $derived(detail.value)}
      {#if actions.includes('cancel')}
        <ConfirmButton
          label="Cancel"
          question="Cancel this run?"
          consequence="The agent is stopped, with any that work for it. What it has done is kept on a branch."
          answer="Cancel the run"
          onconfirm={() => api.cancel(id)}
        />
      {:else if run.endedAt === null && cancelRequested}
        <Button isBusy>Cancelling</Button>
      {/if}
      {#if actions.includes('dismiss')}
        <Button onclick={() => dismiss(id, 'It is off the report.')}>Take off the report</Button>
      {:else if actions.includes('restore')}
        <Button onclick={() => api.restore(id)}>Put back on the report</Button>
      {/if}
      {#if supersededBy}<Button href="#/runs/{supersededBy}">Latest attempt</Button>{/if}
      {#if run.parent}<Button href="#/runs/{run.parent}">First run</Button>{/if}
      {#if run.ticketUrl}<Button icon={CircleDot} href={run.ticketUrl}>Open ticket</Button>{/if}
      {#if result}<Button look="primary" icon={FileDiff} href="#/review/{id}">Review</Button>{/if}
      {#if run.prUrl}<Button
          look={result ? 'plain' : 'primary'}
          icon={GitPullRequest}
          href={run.prUrl}
        >
          Open pull request
        </Button>{/if}
    {/if}
  {/snippet}
  <Loaded from={detail}>
    {#snippet children({
      run,
      stages,
      pictures,
      actions,
      approvals,
      allowedSince,
      declined,
      retryRequested,
      supersededBy,
      help,
    })}
      {const ending = $derived(
        declined ? `Its pull request was closed unmerged. ${run.closeReason ?? ''}` : run.reason,
      )}
      {#if !declined && (hasOpenedPullRequest || run.together)}
        <div>
          {#if hasOpenedPullRequest}<PullRequestStatus {run} />{/if}
          <MergeOrder {run} />
        </div>
      {/if}
      <!-- Cancel, Retry and Run it again now follow each other, so each has a place of its own. -->
      {#if run.question}
        <Section title="The agent asks">
          {#snippet aside()}
            {#if actions.includes('retry')}<Button look="quiet" onclick={() => retry(id)}>
                Let it decide
              </Button>{/if}
          {/snippet}
          <div class="panel padded">
            <Question
              run={id}
              question={run.question}
              answer={run.answer}
              isOpen={actions.includes('answer')}
            />
          </div>
        </Section>
      {:else if ending || actions.includes('retry')}
        <Callout
          tone={declined ? 'neutral' : STATUS_TONES[run.status]}
          text={ending ?? 'It ended without a result.'}
        >
          <HelpButton topic={help} />
          {#if actions.includes('retry')}
            <Button icon={RotateCcw} onclick={() => retry(id)}>Retry</Button>
          {/if}
        </Callout>
      {/if}
      {#if retryRequested && !supersededBy}
        <Callout
          tone="accent"
          text={run.answer ? 'It goes on in the working hours.' : 'A retry has been asked for.'}
        >
          {#if actions.includes('runNow')}
            <Button
              icon={Zap}
              onclick={() => api.runNow({ repo: run.repo, key: run.taskKey }).then(followRequest)}
            >
              Run it again now
            </Button>
          {/if}
        </Callout>
      {/if}
      <Findings findings={run.findings} />
      <Refusals {run} allowed={allowedSince} />
      {#if approvals.length}
        <Section title="Approvals" count={approvals.length}>
          {#each approvals as approval (approval.id)}<ApprovalCard {approval} />{/each}
        </Section>
      {/if}
      <div class="panel">
        <dl>
          <div>
            <dt>Status</dt>
            <dd class="inline"><Badge status={run.status} /></dd>
          </div>
          <div>
            <dt>Started</dt>
            <dd>{dateAndClock(run.startedAt)}</dd>
          </div>
          <div>
            <dt>Agent</dt>
            <dd>{run.agent ?? '–'}{run.billing ? `, on ${BILLING[run.billing]}` : ''}</dd>
          </div>
          <div>
            {#if run.runner}
              <dt>Runner</dt>
              <dd>{run.runner.name}: {ENGINES[run.runner.kind]}, {run.runner.image}</dd>
            {:else}
              <dt>Sandbox</dt>
              <dd>{run.sandboxed ? 'On' : 'None'}</dd>
            {/if}
          </div>
          <div>
            <dt>Cost</dt>
            <dd>{costOf(run) ?? 'Unknown'}</dd>
          </div>
          {#if run.inputTokens !== null}
            <div>
              <dt>Tokens</dt>
              <dd>{tokens(run.inputTokens)} in, {tokens(run.outputTokens)} out</dd>
            </div>
          {/if}
          <div>
            <dt>Branch</dt>
            <dd>{run.keptOn ? `${run.keptOn}, not pushed` : run.branch}</dd>
          </div>
        </dl>
        <Stages {run} {stages} />
      </div>
      {#if run.summary}
        <Section title="Summary"><p class="panel padded summary">{run.summary}</p></Section>
      {/if}
      <Evidence checks={run.evidence} />
      {#if pictures.length}
        <Section title="The agent’s pictures" count={pictures.length}>
          {#each pictures as name (name)}<Picture {id} {name} />{/each}
        </Section>
      {/if}
      {#if run.followUp || run.drift.length}<Section title="Still to do">
          <div class="panel padded"><FollowUps {run} /></div>
        </Section>{/if}
      <RunTeam {id} takesMessages={actions.includes('message')} />
      <Changes {run} />
      <Transcript {id} />
    {/snippet}
  </Loaded>
</Page>

<style>
  dl {
    display: flex;
    flex-wrap: wrap;
    gap: 12px 32px;
    padding: 14px 16px;
    border-bottom: 1px solid var(--line);
  }
  dt {
    margin-bottom: 2px;
    color: var(--muted);
    font-size: 12.5px;
  }
  .summary {
    white-space: pre-wrap;
  }
</style>
