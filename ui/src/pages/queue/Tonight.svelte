<!-- @component What the coming night will run, and what would spoil it. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { NightPlan, NightWarning, Ticket, WarningKind } from '../../api/types';
  import Callout from '../../components/Callout.svelte';
  import Section from '../../components/Section.svelte';

  interface Props {
    plan: NightPlan;
    warnings: NightWarning[];
    list: Snippet<[Ticket[]]>;
  }
  let { plan, warnings, list }: Props = $props();

  /** The page shows these in its own way. */
  const SHOWN_ELSEWHERE: WarningKind[] = ['held', 'emptyQueue'];
</script>

<Section title="Tonight" count={plan.tickets.length}>
  <p class="muted">{plan.summary}</p>
  {#if plan.tickets.length}{@render list(plan.tickets)}{/if}
  <!-- They arrive later, so they stand below the buttons and move none. -->
  {#each warnings.filter(({ kind }) => !SHOWN_ELSEWHERE.includes(kind)) as { text } (text)}
    <Callout tone="warn" {text} />
  {/each}
</Section>
