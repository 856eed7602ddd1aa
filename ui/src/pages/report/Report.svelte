<!-- @component The morning report: what needs a decision, then the results to merge, then what failed. -->
<script lang="ts">
  import { GitMerge, LoaderCircle } from '@lucide/svelte';

  import { live } from '../../api/live.svelte';
  import { api } from '../../api/routes';
  import type { Overview } from '../../api/types';
  import Callout from '../../components/Callout.svelte';
  import Page from '../../components/Page.svelte';
  import Section from '../../components/Section.svelte';
  import { duration, longDate, nowByMinute, nowBySecond, ticketLabel } from '../../lib/format';
  import { problems } from '../../lib/problems.svelte';
  import { Resource } from '../../lib/resource.svelte';
  import { STAGE_NAMES } from '../../lib/tones';
  import PullRequestStatus from '../run/PullRequestStatus.svelte';
  import LessonRow from './LessonRow.svelte';
  import ProblemRow from './ProblemRow.svelte';
  import Results from './Results.svelte';
  import Timeline from './Timeline.svelte';

  let { overview }: { overview: Overview } = $props();
  const report = new Resource(api.report, () => live.revision);
  const lessons = $derived(report.value?.lessons ?? []);
  const decisions = $derived(problems.all.filter(({ kind }) => kind !== 'failed'));
  const failures = $derived(problems.all.filter(({ kind }) => kind === 'failed'));

  // A ticket that is rescued leaves the list when its run starts.
  const hasRescue = $derived(problems.all.some(({ actions }) => actions.includes('runNow')));
  const rescues = $derived(hasRescue ? live.runningIds : '');
  // Reading the queue also tells the worker which results have been merged.
  new Resource(problems.readQueue, () => [live.settingsRevision, rescues]);
</script>

<Page
  title="Morning report"
  subtitle={[longDate(nowByMinute()), overview.reportLine].filter(Boolean).join(' · ')}
>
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
  {#if decisions.length || lessons.length}
    <Section title="Needs you" count={decisions.length + lessons.length}>
      <ul class="panel">
        {#each decisions as problem (problem.id)}<ProblemRow {problem} />{/each}
        {#each lessons as lesson (lesson.run)}<LessonRow {lesson} />{/each}
      </ul>
    </Section>
  {/if}

  <Results {report} />

  <!-- Not before the results, which would push its buttons away from under the pointer. -->
  {#if failures.length && (report.value || report.failure)}
    <Section title="Failed" count={failures.length}>
      <ul class="panel">
        {#each failures as problem (problem.id)}<ProblemRow {problem} />{/each}
      </ul>
    </Section>
  {/if}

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
