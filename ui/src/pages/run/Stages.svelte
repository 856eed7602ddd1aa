<!-- @component The stages of a run's own plan, and how each went. -->
<script lang="ts">
  import type { FindingKind, Run, Stage, StageView } from '../../api/types';
  import { duration, nowBySecond } from '../../lib/format';
  import { STAGE_NAMES, STATUS_TONES, type Tone } from '../../lib/tones';

  const FOUND_IN: Partial<Record<FindingKind, Stage>> = {
    hookFailed: 'commit',
    baseRed: 'verify',
    unchecked: 'publish',
  };

  let { run, stages }: { run: Run; stages: StageView[] } = $props();

  /** The stage whose finding keeps the work from being ready. */
  const blockedIn = $derived.by((): Stage | undefined => {
    const first = run.findings.find((finding) => finding.blocking);
    return first && (FOUND_IN[first.kind] ?? 'prove');
  });

  function describe({ stage, state, rounds }: StageView): { tone?: Tone; note: string } {
    const millis = rounds.reduce((all, [from, to]) => all + (to ?? nowBySecond()) - from, 0);
    const took = duration(millis) + (rounds.length > 1 ? ` in ${rounds.length} rounds` : '');
    switch (state) {
      case 'notReached':
        return { note: run.endedAt ? 'not reached' : '' };
      case 'skipped':
        return { note: 'nothing to run' };
      case 'passed':
        return { tone: stage === blockedIn ? 'bad' : 'good', note: took };
      case 'sentBack':
        return { tone: run.status === 'failed' ? 'bad' : 'warn', note: `sent back, ${took}` };
      case 'outdated':
        return { note: `passed earlier, ${took}` };
      case 'current':
        return { tone: STATUS_TONES[run.status], note: `${run.status}, ${took}` };
    }
  }
</script>

<ol aria-label="Stages">
  {#each stages as stage (stage.stage)}
    {const { tone, note } = $derived(describe(stage))}
    <li data-tone={tone}>
      <span class={{ muted: !tone }}>{STAGE_NAMES[stage.stage]}</span>
      <span class="muted small figure">{note}</span>
    </li>
  {/each}
</ol>

<style>
  ol {
    display: grid;
    grid-auto-columns: 1fr;
    grid-auto-flow: column;
    gap: 6px;
    padding: 16px 16px 12px;
  }
  li::before {
    content: '';
    display: block;
    height: 4px;
    margin-bottom: 6px;
    border-radius: 2px;
    background: var(--tone, var(--line));
  }
  span {
    display: block;
  }
</style>
