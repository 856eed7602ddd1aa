<!-- @component What the worker is doing or why it is not, and when that changes. -->
<script lang="ts">
  import { Play, Zap } from '@lucide/svelte';

  import { api } from '../api/routes';
  import type { Overview } from '../api/types';
  import Button from '../components/Button.svelte';
  import HelpButton from '../components/HelpButton.svelte';
  import Sentence from '../components/Sentence.svelte';
  import { MINUTE, duration, nowByMinute } from '../lib/format';
  import { STATE_TONES } from '../lib/tones';
  import PauseMenu from './PauseMenu.svelte';

  let { overview }: { overview: Overview } = $props();

  const detail = $derived.by(() => {
    const { schedule, pausedUntil } = overview;
    const left = (at: number): string => duration(Math.max(MINUTE, at - nowByMinute()));
    if (schedule.manualRequested) return 'A manual run is pending';
    if (overview.paused)
      return pausedUntil ? `Resumes in ${left(pausedUntil)}` : 'Nothing starts until you resume';
    if (overview.refusal) return overview.refusal;
    if (overview.runNowAnswer) return overview.runNowAnswer;
    const blocker = overview.problems.find((problem) => problem.run === null);
    if (blocker && !overview.running.length)
      return blocker.repo ? `The repository ${blocker.title}` : blocker.title;
    if (overview.catchingUp) return 'Making up for missed hours. Pause stops that';
    if (!schedule.nextChange)
      return schedule.pickupAllowed
        ? 'Tickets are taken at any hour'
        : 'Only Run now takes tickets';
    const { kind, at } = schedule.nextChange;
    return `Working hours ${kind === 'open' ? 'begin' : 'end'} in ${left(at)}`;
  });
</script>

<header class="inline">
  <span class="light" data-tone={STATE_TONES[overview.state]}></span>
  <div class="grow">
    <p class="headline clip" role="status">{overview.headline}</p>
    <p class="muted small"><Sentence text={detail} /></p>
  </div>
  <HelpButton topic={overview.refusalHelp} />
  <!-- Run now keeps its place, so that it never appears where Resume was. -->
  {#if overview.paused}
    <Button look="primary" icon={Play} onclick={api.resume}>Resume</Button>
  {:else}
    <PauseMenu />
  {/if}
  <Button look="primary" icon={Zap} disabled={overview.paused} onclick={() => api.runNow()}>
    Run now
  </Button>
</header>

<style>
  header {
    flex: none;
    min-height: 60px;
    padding: 8px 20px 8px 32px;
    border-bottom: 1px solid var(--line);
    background: var(--surface);
  }
  .headline {
    font-weight: 600;
    line-height: 1.3;
  }
  .light {
    flex: none;
    width: 9px;
    height: 9px;
    margin-right: 8px;
    border-radius: 50%;
    background: var(--tone);
    box-shadow: 0 0 0 4px var(--wash);
  }
</style>
