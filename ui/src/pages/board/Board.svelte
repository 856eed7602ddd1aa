<!-- @component The Board page: a repository's backlog, with a column for each stage. -->
<script lang="ts">
  import { Columns3, Plus, RefreshCw } from '@lucide/svelte';

  import { live } from '../../api/live.svelte';
  import { api } from '../../api/routes';
  import type { Card, Proposal } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Empty from '../../components/Empty.svelte';
  import Loaded from '../../components/Loaded.svelte';
  import Page from '../../components/Page.svelte';
  import ProposalCallout from '../../components/ProposalCallout.svelte';
  import Skeleton from '../../components/Skeleton.svelte';
  import { Resource } from '../../lib/resource.svelte';
  import AddTask from './AddTask.svelte';
  import Column from './Column.svelte';
  import TaskDetail from './TaskDetail.svelte';

  let names = $state.raw<string[]>([]);
  let chosen = $state<string>();
  let arc = $state('');
  let opened = $state.raw<Card>();
  let isAdding = $state(false);
  let proposal = $state.raw<Proposal>();

  const view = new Resource(
    async () => {
      const [wanted, filter] = [chosen, { arc }];
      const repos = (await api.settings()).repos
        .filter((it) => !it.trackerInfo)
        .map((it) => it.name);
      const name = repos.find((it) => it === wanted) ?? repos[0];
      // Known before the board is, so that one that cannot be read can be left for another.
      names = repos;
      return name === undefined ? null : { repo: name, board: await api.board(name, filter) };
    },
    () => [live.runningIds, live.settingsRevision],
  );
  const repo = $derived(names.find((name) => name === chosen) ?? names[0]);
  // Until another repository has been read, the last one's tasks must not pass for its own.
  const isCurrent = $derived(view.value?.repo === repo);
  const board = $derived(isCurrent ? view.value?.board : undefined);

  function proposed(made: Proposal): Promise<void> {
    [proposal, isAdding] = [made, false];
    return view.reload();
  }
</script>

<Page title="Board" subtitle="The backlog, with what its branches have done." isWide>
  {#snippet actions()}
    {#if names.length > 1}
      <select
        aria-label="Repository"
        bind:value={() => repo, (name) => ([chosen, arc, proposal] = [name, '', undefined])}
      >
        {#each names as name (name)}<option>{name}</option>{/each}
      </select>
    {/if}
    {#if board?.arcs.length}
      <select aria-label="Arc" bind:value={arc}>
        <option value="">Every arc</option>
        {#each board.arcs as name (name)}<option>{name}</option>{/each}
      </select>
    {/if}
    <Button icon={RefreshCw} aria-label="Refresh" isBusy={view.isLoading} onclick={view.reload} />
    {#if board}<Button look="primary" icon={Plus} onclick={() => (isAdding = true)}>
        Add a task
      </Button>{/if}
  {/snippet}
  {#if proposal}<ProposalCallout {proposal} />{/if}
  <Loaded from={view}>
    {#snippet children(found)}
      {#if !isCurrent}
        {#if !view.failure}<Skeleton />{/if}
      {:else if !found}
        <Empty
          icon={Columns3}
          title="No repository keeps a backlog"
          text="Their tickets are in a tracker, which has its own board."
        />
      {:else if found.board}
        <div class="stages">
          {#each found.board.columns as column (column.stage)}<Column
              {column}
              onopen={(card) => (opened = card)}
            />{/each}
        </div>
      {:else if !proposal}
        <Empty
          icon={Columns3}
          title="{found.repo} has no backlog yet"
          text="A backlog is a folder of Markdown files. Nightjar pushes a branch that adds it, for you to merge."
        >
          <Button
            look="primary"
            onclick={async () => proposed(await api.addToBacklog(found.repo, { task: null }))}
          >
            Set up a backlog
          </Button>
        </Empty>
      {/if}
    {/snippet}
  </Loaded>
</Page>

{#if view.value && board && opened}<TaskDetail
    repo={view.value.repo}
    card={opened}
    onclose={() => (opened = undefined)}
  />{/if}
{#if view.value && board && isAdding}<AddTask
    repo={view.value.repo}
    {board}
    onadded={proposed}
    onclose={() => (isAdding = false)}
  />{/if}

<style>
  select {
    width: auto;
    max-width: 180px;
  }
  .stages {
    display: grid;
    grid-auto-columns: minmax(172px, 1fr);
    grid-auto-flow: column;
    gap: 10px;
    overflow-x: auto;
  }
</style>
