<!-- @component What a result builds on, what it clashes with, and its place in the order to merge. -->
<script lang="ts">
  import type { Run } from '../../api/types';
  import Sentence from '../../components/Sentence.svelte';
  import { ticketLabel } from '../../lib/format';

  let { run }: { run: Run } = $props();
  const { together, stackedOn } = $derived(run);
  const facts = $derived(
    [
      together?.place && `Number ${together.place} to merge`,
      stackedOn && `Builds on ${ticketLabel(stackedOn.key)}`,
      together?.remark,
    ].filter(Boolean),
  );
</script>

{#if run.mergedAt === null}
  {#if facts.length}<p class="muted small"><Sentence text={facts.join(' · ')} /></p>{/if}
  {#each together?.clashes ?? [] as { key, branch, cause } (branch)}
    <p class="small toned" data-tone="bad">
      <Sentence text="Clashes with {ticketLabel(key)}: when both are merged, {cause}" />
    </p>
  {/each}
{/if}
