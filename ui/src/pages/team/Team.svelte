<!-- @component The Team page: approvals, delegated work, employees and workflows. -->
<script lang="ts">
  import { live } from '../../api/live.svelte';
  import { api } from '../../api/routes';
  import Loaded from '../../components/Loaded.svelte';
  import Page from '../../components/Page.svelte';
  import Section from '../../components/Section.svelte';
  import { costOf, ticketLabel } from '../../lib/format';
  import { Resource } from '../../lib/resource.svelte';
  import Approvals from './Approvals.svelte';
  import OrgChart from './OrgChart.svelte';
  import Sessions from './Sessions.svelte';
  import Workflows from './Workflows.svelte';

  const both = new Resource(
    () => Promise.all([api.team(), api.settings()]),
    () => [live.revision, live.settingsRevision],
  );
</script>

<Page title="Team" subtitle="A manager hands out the work, and Nightjar holds it to the rules.">
  <Loaded from={both}>
    {#snippet children([{ approvals, trees, employees, workflows }, settings])}
      <Approvals waiting={approvals} />
      {#each trees as tree (tree.run.id)}
        {const { endedAt, repo, taskKey } = $derived(tree.run)}
        <Section title="{endedAt === null ? 'At work' : 'Ended'}: {repo} · {ticketLabel(taskKey)}">
          {#snippet aside()}
            {#if tree.run.costUsd !== null}<span class="muted small figure">
                {costOf(tree.run)} in all
              </span>{/if}
          {/snippet}
          <Sessions {tree} />
        </Section>
      {/each}
      <OrgChart {employees} {settings} sessions={trees.flatMap((tree) => tree.sessions)} />
      {#if Object.keys(employees).length}<Workflows {workflows} repos={settings.repos} />{/if}
    {/snippet}
  </Loaded>
</Page>
