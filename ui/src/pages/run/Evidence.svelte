<!-- @component Each check that Nightjar ran for a run, on which files, and how it ended. -->
<script lang="ts">
  import type { Checked, CheckOutcome, CheckResult } from '../../api/types';
  import Section from '../../components/Section.svelte';
  import ToneIcon from '../../components/ToneIcon.svelte';
  import { duration } from '../../lib/format';
  import type { Tone } from '../../lib/tones';

  let { checks }: { checks: CheckResult[] } = $props();

  const SUBJECTS: Record<Checked, string> = {
    change: 'This work',
    base: 'The base',
    originalChecks: 'This code, with the tests as they were',
    originalSettings: 'This work, with the test settings as they were',
    oldCode: 'The new tests, without the change',
  };
  const OUTCOMES: Record<CheckOutcome, string> = {
    passed: 'Passed',
    flaky: 'Passed at the second try',
    failed: 'Failed',
  };

  /** On a red base, a failure on the old code shows nothing. */
  function provesTests({ on, outcome, command }: CheckResult): boolean {
    const work = checks.find((it) => it.on === 'change' && it.command === command);
    return on === 'oldCode' && outcome === 'failed' && work?.outcome !== 'failed';
  }

  function toneOf(check: CheckResult): Tone {
    if (provesTests(check)) return 'good';
    if (check.outcome === 'passed') return check.on === 'oldCode' ? 'warn' : 'good';
    return check.outcome === 'failed' && check.on === 'change' ? 'bad' : 'warn';
  }

  function facts({ tests, millis, commit }: CheckResult): string {
    const counts = Object.entries(tests ?? {}).filter(([, count]) => count > 0);
    const tally = counts.map(([how, count]) => `${count} ${how}`).join(', ');
    return [tally, duration(millis), commit.slice(0, 10)].filter(Boolean).join(' · ');
  }
</script>

{#if checks.length}
  <Section title="Evidence">
    <ul class="panel">
      {#each checks as check, index (index)}
        <li class="row">
          <ToneIcon tone={toneOf(check)} />
          <div class="grow">
            <h3>{SUBJECTS[check.on]}</h3>
            <p class="muted small clip" title={check.command}><code>{check.command}</code></p>
            {#if check.failing.length}<p class="small failing">
                <span class="muted">Failed:</span>
                {check.failing.join(', ')}
              </p>{/if}
          </div>
          <div class="ending">
            <p>
              {OUTCOMES[check.outcome]}{provesTests(check) ? ', as they should' : ''}
            </p>
            <p class="muted small figure">{facts(check)}</p>
          </div>
        </li>
      {/each}
    </ul>
  </Section>
{/if}

<style>
  .failing {
    overflow-wrap: anywhere;
  }
  /* Beside a diff there is no room for two columns. */
  @container (width < 420px) {
    .row {
      flex-wrap: wrap;
      row-gap: 0;
      padding-inline: 12px;
    }
    .row .ending {
      flex-basis: 100%;
      padding-left: 28px;
      text-align: start;
    }
    .figure {
      white-space: normal;
    }
  }
  .ending {
    flex: none;
    text-align: end;
  }
</style>
