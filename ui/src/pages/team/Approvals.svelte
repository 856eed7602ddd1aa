<!--
  @component
  The approvals that wait for the user. One that is decided stays listed while the page is open.
-->
<script lang="ts">
  import { untrack } from 'svelte';
  import { SvelteMap } from 'svelte/reactivity';

  import { api } from '../../api/routes';
  import type { Approval, ApprovalId } from '../../api/types';
  import Section from '../../components/Section.svelte';
  import ApprovalCard from './ApprovalCard.svelte';

  let { waiting }: { waiting: Approval[] } = $props();
  const seen = new SvelteMap<ApprovalId, Approval>();

  async function readOutcome({ id, session }: Approval): Promise<void> {
    const settled = (await api.run(session)).approvals.find((approval) => approval.id === id);
    if (settled) seen.set(id, settled);
  }

  $effect.pre(() => {
    const ids = waiting.map(({ id }) => id);
    untrack(() => {
      const gone = [...seen.values()].filter((it) => it.awaitsOperator && !ids.includes(it.id));
      for (const approval of gone) readOutcome(approval).catch(() => seen.delete(approval.id));
      // A late answer from the server must not open a settled one again.
      for (const approval of waiting) if (!seen.has(approval.id)) seen.set(approval.id, approval);
    });
  });
</script>

{#if seen.size}
  <Section title="Approvals" count={waiting.length}>
    {#each seen.values() as approval (approval.id)}<ApprovalCard {approval} />{/each}
  </Section>
{/if}
