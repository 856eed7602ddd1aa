<!-- @component One finding, with the agent's own words about it. -->
<script lang="ts">
  import type { Finding } from '../../api/types';
  import Sentence from '../../components/Sentence.svelte';
  import ToneIcon from '../../components/ToneIcon.svelte';
  import { toneOfFinding } from '../../lib/tones';

  let { finding }: { finding: Finding } = $props();
</script>

<div class="finding grow">
  <span class="icon"><ToneIcon tone={toneOfFinding(finding)} /></span>
  <div class="grow">
    <p><strong>{finding.title}</strong></p>
    <p><Sentence text={finding.text} /></p>
    {#if finding.explanation}
      <blockquote class="muted">The agent says: {finding.explanation}</blockquote>
    {/if}
  </div>
</div>

<style>
  .finding {
    display: flex;
    gap: 10px;
  }
  .icon {
    margin-top: 2px;
  }
  blockquote {
    margin: 4px 0 0;
    padding-left: 10px;
    border-left: 2px solid var(--line-strong);
  }
</style>
