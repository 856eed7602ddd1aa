<!-- @component What a reviewer should know about a run's work, with what blocks it first. -->
<script lang="ts">
  import type { Finding } from '../../api/types';
  import Section from '../../components/Section.svelte';
  import FindingText from './FindingText.svelte';

  let { findings }: { findings: Finding[] } = $props();
</script>

{#if findings.length}
  <Section title="Findings" count={findings.length}>
    <ul class="panel">
      {#each findings as finding, index (index)}
        <li class="row">
          <FindingText {finding} />
          {#if finding.blocking}<span class="small toned" data-tone="bad">
              Not ready to merge
            </span>{/if}
        </li>
      {/each}
    </ul>
  </Section>
{/if}

<style>
  span {
    flex: none;
  }
</style>
