<!-- @component Whether the nights are worth it: what has become of the results, over weeks. -->
<script lang="ts">
  import { ChartColumn } from '@lucide/svelte';

  import { live } from '../../api/live.svelte';
  import { api } from '../../api/routes';
  import Empty from '../../components/Empty.svelte';
  import Loaded from '../../components/Loaded.svelte';
  import Page from '../../components/Page.svelte';
  import { Resource } from '../../lib/resource.svelte';
  import OutcomeCard from './OutcomeCard.svelte';

  let weeks = $state(8);
  const all = new Resource(
    () => api.outcomes(weeks),
    () => live.revision,
  );
</script>

<Page title="Outcomes" subtitle="What has become of the results, for each repository and agent">
  {#snippet actions()}
    <span>
      <select aria-label="Period" bind:value={weeks}>
        {#each [4, 8, 13, 26] as count (count)}<option value={count}>{count} weeks</option>{/each}
      </select>
    </span>
  {/snippet}
  <Loaded from={all}>
    {#snippet children(groups)}
      {#each groups as outcomes (`${outcomes.repo} ${outcomes.agent}`)}
        <OutcomeCard {outcomes} />
      {:else}
        <Empty
          icon={ChartColumn}
          title="Nothing to count yet"
          text="No ticket was run in these weeks."
        />
      {/each}
    {/snippet}
  </Loaded>
</Page>
