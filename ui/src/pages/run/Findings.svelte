<!-- @component What a reviewer should know about a run's work, with what blocks it first. -->
<script lang="ts">
  import type { Finding } from '../../api/types';
  import Section from '../../components/Section.svelte';
  import Sentence from '../../components/Sentence.svelte';
  import ToneIcon from '../../components/ToneIcon.svelte';
  import { toneOfFinding } from '../../lib/tones';

  let { findings }: { findings: Finding[] } = $props();
</script>

{#if findings.length}
  <Section title="Findings" count={findings.length}>
    <ul class="panel">
      {#each findings as finding, index (index)}
        <li class="row">
          <ToneIcon tone={toneOfFinding(finding)} />
          <div class="grow">
            <h3>{finding.title}</h3>
            <p><Sentence text={finding.text} /></p>
            {#if finding.explanation}
              <blockquote class="muted">The agent says: {finding.explanation}</blockquote>
            {/if}
          </div>
          {#if finding.blocking}<span class="small toned" data-tone="bad">
              Not ready to merge
            </span>{/if}
        </li>
      {/each}
    </ul>
  </Section>
{/if}

<style>
  div {
    overflow-wrap: anywhere;
  }
  blockquote {
    margin: 4px 0 0;
    padding-left: 10px;
    border-left: 2px solid var(--line-strong);
  }
  span {
    flex: none;
  }
</style>
