<!-- @component The Automations page, which lists the scheduled jobs. -->
<script lang="ts">
  import { Gauge, Plus, Repeat } from '@lucide/svelte';

  import { live } from '../../api/live.svelte';
  import { api } from '../../api/routes';
  import type { Settings } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Empty from '../../components/Empty.svelte';
  import Loaded from '../../components/Loaded.svelte';
  import Page from '../../components/Page.svelte';
  import Section from '../../components/Section.svelte';
  import { Resource } from '../../lib/resource.svelte';
  import ScheduledJobForm from './ScheduledJobForm.svelte';
  import ScheduledJobRow from './ScheduledJobRow.svelte';
  import { jobsIn, type Table } from './scheduledJobs';

  const KINDS = [
    {
      table: 'automations',
      title: 'Jobs',
      add: 'Add an automation',
      icon: Repeat,
      none: 'No automation yet',
      text: 'Give an agent a job that repeats. Changes become a pull request, and no change is a report.',
    },
    {
      table: 'estimations',
      title: 'Estimates',
      add: 'Add an estimation',
      icon: Gauge,
      none: 'No estimation yet',
      text: 'An agent reads the code, and gives a tracker’s tickets story points. It never replaces a person’s number.',
    },
  ] as const;

  const file = new Resource(api.settings, () => [live.revision, live.settingsRevision]);
  // With the settings that it was opened on, in which `index` is its place.
  let editing = $state.raw<{ from: Settings; table: Table; index: number }>();
</script>

<Page
  title="Automations"
  subtitle="They run in quiet hours too, and count against the spending caps."
>
  <Loaded from={file}>
    {#snippet children(from)}
      {#each KINDS as { table, title, add, icon, none, text } (table)}
        {const list = $derived(jobsIn(from, table))}
        <Section {title} count={list.length}>
          {#snippet aside()}
            {#if from.repos.some((repo) => table === 'automations' || repo.trackerInfo)}
              <Button
                look="quiet"
                icon={Plus}
                onclick={() => (editing = { from, table, index: list.length })}
              >
                {add}
              </Button>
            {/if}
          {/snippet}
          {#if list.length}
            <ul class="panel">
              {#each list as job, index (job.id)}
                <ScheduledJobRow {job} onedit={() => (editing = { from, table, index })} />
              {/each}
            </ul>
          {:else}
            <Empty {icon} title={none} {text} />
          {/if}
        </Section>
      {/each}
    {/snippet}
  </Loaded>
</Page>

{#if editing}<ScheduledJobForm {...editing} onclose={() => (editing = undefined)} />{/if}
