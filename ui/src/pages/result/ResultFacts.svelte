<!-- @component A result's repository, size, findings, checks and cost, in one line. -->
<script lang="ts">
  import type { ReportResult } from '../../api/types';
  import { costOf, pluralised, ticketLabel } from '../../lib/format';
  import { toneOfFinding } from '../../lib/tones';
  import { pullFacts, type Fact } from './pullFacts';

  let { result }: { result: ReportResult } = $props();
  const { size, findings, evidence, pull } = $derived(result);

  const facts = $derived.by((): Fact[] => {
    const own = evidence.filter((it) => it.on === 'change');
    const failed = own.filter((it) => it.outcome === 'failed');
    const cost = costOf(result.spent);
    const all: (Fact | false | null | undefined)[] = [
      findings[0] && [pluralised(findings.length, 'finding'), toneOfFinding(findings[0])],
      failed.length > 0 && [`${pluralised(failed.length, 'check')} failed`, 'bad'],
      !failed.length && own.length > 0 && [`${pluralised(own.length, 'check')} passed`, 'neutral'],
      ...(pull ? pullFacts(pull) : []),
      cost !== null && [cost, 'neutral'],
    ];
    return all.filter((fact) => Array.isArray(fact));
  });
</script>

<ul class="muted small">
  <li>{result.repo}</li>
  <li>{ticketLabel(result.taskKey)}</li>
  {#if size}
    <li class="figure">
      {pluralised(size.files, 'file')}
      <span class="toned" data-tone="good">+{size.added.toLocaleString('en')}</span>
      <span class="toned" data-tone="bad">−{size.removed.toLocaleString('en')}</span>
    </li>
  {/if}
  {#each facts as [words, tone] (words)}<li class="toned" data-tone={tone}>{words}</li>{/each}
</ul>

<style>
  ul {
    display: flex;
    flex-wrap: wrap;
    column-gap: 6px;
  }
  li:not(:last-child)::after {
    content: '·';
    margin-left: 6px;
    color: var(--muted);
  }
</style>
