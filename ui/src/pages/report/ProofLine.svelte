<!-- @component A run's findings and checks, in one line of the report. -->
<script lang="ts">
  import type { Run } from '../../api/types';
  import { toneOfFinding, type Tone } from '../../lib/tones';

  let { run }: { run: Run } = $props();

  const MAX_FINDINGS = 3;
  const facts = $derived.by((): [string, Tone][] => {
    const kinds = run.findings.filter(
      (it, place, all) => all.findIndex(({ kind }) => kind === it.kind) === place,
    );
    const named = kinds
      .slice(0, MAX_FINDINGS)
      .map((it): [string, Tone] => [it.title, toneOfFinding(it)]);
    if (kinds.length > MAX_FINDINGS) named.push([`${kinds.length - MAX_FINDINGS} more`, 'neutral']);
    if (run.findings.some((it) => it.blocking)) return [['Not ready', 'bad'], ...named];

    if (run.evidence.some((it) => it.on === 'change')) named.push(['Checked by Nightjar', 'good']);
    if (run.evidence.some((it) => it.on === 'oldCode' && it.outcome === 'failed'))
      named.push(['The new tests fail without it', 'good']);
    return named;
  });
</script>

{#if facts.length}
  <ul class="small" aria-label="Findings">
    {#each facts as [words, tone] (words)}<li class="toned" data-tone={tone}>{words}</li>{/each}
  </ul>
{/if}

<style>
  ul {
    display: flex;
    flex-wrap: wrap;
    column-gap: 6px;
  }
  li + li::before {
    content: '·';
    margin-right: 6px;
    color: var(--muted);
  }
</style>
