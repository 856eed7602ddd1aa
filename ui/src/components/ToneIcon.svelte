<!-- @component The icon for a tone, such as a tick for `good`. -->
<script lang="ts">
  import { CircleAlert, CircleCheck, Info, TriangleAlert } from '@lucide/svelte';

  import type { Tone } from '../lib/tones';

  let { tone, label }: { tone: Tone; label?: string } = $props();
  const ICONS = {
    neutral: Info,
    accent: Info,
    good: CircleCheck,
    warn: TriangleAlert,
    bad: CircleAlert,
  };
  const Icon = $derived(ICONS[tone]);
</script>

<span class="toned" data-tone={tone}>
  <Icon size={16} aria-hidden="true" />
  {#if label}<span class="unseen">{label}</span>{/if}
</span>

<style>
  .toned {
    position: relative;
    display: flex;
  }
</style>
