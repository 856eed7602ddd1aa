<!-- @component A list of set-up checks, each with its result. -->
<script lang="ts">
  import type { Check } from '../api/types';
  import { VERDICT_TONES } from '../lib/tones';
  import HelpButton from './HelpButton.svelte';
  import Sentence from './Sentence.svelte';
  import ToneIcon from './ToneIcon.svelte';

  let { checks }: { checks: Check[] } = $props();
</script>

<ul class="panel">
  {#each checks as check, index (index)}
    <li class="row">
      <ToneIcon tone={VERDICT_TONES[check.verdict]} label={check.verdict} />
      <span class="name">{check.title}</span>
      <span class={['grow small', { muted: check.verdict === 'pass' }]}>
        <Sentence text={check.detail} />
      </span>
      <HelpButton topic={check.help} />
    </li>
  {/each}
</ul>

<style>
  .name {
    flex: 0 0 140px;
    font-weight: 500;
  }
</style>
