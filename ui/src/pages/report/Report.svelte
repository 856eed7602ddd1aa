<!-- @component The morning report: what is running, what to review, and what needs the user. -->
<script lang="ts">
  import {
    Check,
    Coffee,
    FileText,
    GitBranch,
    GitMerge,
    GitPullRequest,
    LoaderCircle,
  } from '@lucide/svelte';

  import { live } from '../../api/live.svelte';
  import { api } from '../../api/routes';
  import type { Overview } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Callout from '../../components/Callout.svelte';
  import Empty from '../../components/Empty.svelte';
  import Loaded from '../../components/Loaded.svelte';
  import Page from '../../components/Page.svelte';
  import Section from '../../components/Section.svelte';
  import { duration, longDate, nowByMinute, nowBySecond, ticketLabel } from '../../lib/format';
  import { Resource } from '../../lib/resource.svelte';
  import { STAGE_NAMES } from '../../lib/tones';
  import FollowUps from '../run/FollowUps.svelte';
  import { dismiss } from '../run/dismiss';
  import MergeOrder from '../run/MergeOrder.svelte';
  import PullRequestStatus from '../run/PullRequestStatus.svelte';
  import NeedsYou from './NeedsYou.svelte';
  import ProofLine from './ProofLine.svelte';
  import Timeline from './Timeline.svelte';

  let { overview }: { overview: Overview } = $props();
  const report = new Resource(api.report, () => live.revision);
</script>

<Page title="Morning report" subtitle={longDate(nowByMinute())}>
  {#if overview.sandboxNotice}<Callout tone="warn" text="{overview.sandboxNotice}." />{/if}
  {#if overview.running.length}
    <ul class="panel" aria-label="Running now">
      {#each overview.running as run (run.id)}
        <li class="row">
          <span class="inline toned" data-tone="accent">
            <LoaderCircle size={16} class="spin" aria-hidden="true" />
          </span>
          <div class="grow">
            <a class="row-link clip" href="#/runs/{run.id}">{run.title}</a>
            <p class="muted small clip">
              {run.repo} · {live.activity.get(run.id)?.text ?? ticketLabel(run.key)}
            </p>
          </div>
          <span class="muted small figure">
            {STAGE_NAMES[run.stage]} · {duration(nowBySecond() - run.startedAt)}
          </span>
        </li>
      {/each}
    </ul>
  {/if}
  <Section title="To review" count={report.value?.toReview.length}>
    <Loaded from={report}>
      {#snippet children({ toReview })}
        {#if toReview.length}
          <ul class="panel">
            {#each toReview as run (run.id)}
              {const isReport = $derived(run.status === 'reported')}
              {const Icon = $derived(isReport ? FileText : run.prUrl ? GitPullRequest : GitBranch)}
              <li class="row">
                <span class="inline toned" data-tone={run.findings[0]?.blocking ? 'bad' : 'good'}>
                  <Icon size={16} aria-hidden="true" />
                </span>
                <div class="grow">
                  <a class="row-link clip" href="#/runs/{run.id}">{run.title}</a>
                  <p class="muted small clip">
                    {run.repo} · {run.status === 'sliced' ? 'A slice · ' : ''}{isReport
                      ? (run.summary ?? 'No change was needed')
                      : (run.prUrl && run.summary) || run.branch}
                  </p>
                  <ProofLine {run} />
                  {#if run.prUrl}<PullRequestStatus {run} />{/if}
                  <MergeOrder {run} />
                  <FollowUps run={{ ...run, drift: run.drift.slice(0, 3) }} />
                </div>
                {#if run.prUrl}<Button href={run.prUrl}>Open pull request</Button>{/if}
                <Button
                  look="quiet"
                  icon={Check}
                  aria-label="Mark as reviewed"
                  onclick={() => dismiss(run.id, `Marked “${run.title}” as reviewed`)}
                />
              </li>
            {/each}
          </ul>
        {:else}
          <Empty
            icon={Coffee}
            title="Nothing to review"
            text="Finished work waits here until it is merged."
          />
        {/if}
      {/snippet}
    </Loaded>
  </Section>
  <NeedsYou />
  {#if report.value?.merged.length}
    <Section title="Merged" count={report.value.merged.length}>
      <ul class="panel">
        {#each report.value.merged as run (run.id)}
          <li class="row">
            <span class="inline toned" data-tone="accent">
              <GitMerge size={16} aria-hidden="true" />
            </span>
            <div class="grow"><a class="row-link clip" href="#/runs/{run.id}">{run.title}</a></div>
            <PullRequestStatus {run} />
          </li>
        {/each}
      </ul>
    </Section>
  {/if}

  {#if report.value}<Timeline report={report.value} />{/if}
</Page>
