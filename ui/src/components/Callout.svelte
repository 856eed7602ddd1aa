<!-- @component A message in a coloured box, with any buttons that act on it. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  import type { Tone } from '../lib/tones';
  import Sentence from './Sentence.svelte';
  import ToneIcon from './ToneIcon.svelte';

  /** The children are its actions. */
  let { tone, text, children }: { tone: Tone; text: string; children?: Snippet } = $props();
</script>

<div class="callout" data-tone={tone} role={tone === 'bad' ? 'alert' : undefined}>
  <ToneIcon {tone} />
  <p class="grow"><Sentence {text} /></p>
  {@render children?.()}
</div>

<style>
  .callout {
    display: flex;
    align-items: center;
    gap: 10px;
    padding: 9px 14px;
    border-radius: var(--callout-radius, var(--radius-large));
    background: var(--wash);
  }
</style>
