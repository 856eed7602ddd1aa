<!-- @component The History page: every run, with a search and a filter by status. -->
<script lang="ts">
  import { ChevronLeft, ChevronRight, History, SearchX } from '@lucide/svelte';

  import { live } from '../api/live.svelte';
  import { api } from '../api/routes';
  import Badge from '../components/Badge.svelte';
  import Button from '../components/Button.svelte';
  import Empty from '../components/Empty.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Page from '../components/Page.svelte';
  import { capitalised, costOf, dateAndClock, ticketLabel } from '../lib/format';
  import { Resource } from '../lib/resource.svelte';
  import { router } from '../lib/router.svelte';
  import { plainSentence } from '../lib/sentence';
  import { STATUS_TONES } from '../lib/tones';

  const PAGE_SIZE = 25;

  // The filter is in the address, so that Back returns to it.
  const { search = '', status = '', from } = $derived(router.query);
  const offset = $derived(Math.max(0, Number(from) || 0));
  const list = new Resource(
    () => api.runs({ search, status, offset, limit: PAGE_SIZE }),
    () => live.revision,
  );

  function show(change: { search?: string; status?: string }): void {
    router.replace('/runs', { search, status, ...change });
  }

  function turnTo(from: number): void {
    router.go('/runs', { search, status, from });
  }
</script>

<Page title="History">
  {#snippet actions()}
    <input
      type="search"
      aria-label="Search runs"
      placeholder="Search runs"
      value={search}
      oninput={(event) => show({ search: event.currentTarget.value })}
    />
    <select
      aria-label="Status"
      value={status}
      onchange={(event) => show({ status: event.currentTarget.value })}
    >
      <option value="">Any status</option>
      {#each Object.keys(STATUS_TONES) as name (name)}<option value={name}>
          {capitalised(name)}
        </option>{/each}
    </select>
  {/snippet}
  <Loaded from={list}>
    {#snippet children({ runs, total })}
      {#if runs.length}
        <ul class="panel">
          {#each runs as run (run.id)}
            <li class="row">
              <Badge status={run.status} />
              <div class="grow">
                <a class="row-link clip" href="#/runs/{run.id}">{run.title}</a>
                <p class="muted small clip">
                  Run {run.id} · {run.repo} · {ticketLabel(run.taskKey)}{run.reason
                    ? ` · ${plainSentence(run.reason)}`
                    : ''}
                </p>
              </div>
              <span class="muted small figure">
                {costOf(run)}
              </span>
              <span class="muted small figure">{dateAndClock(run.startedAt)}</span>
            </li>
          {/each}
        </ul>
        <div class="inline">
          <p class="grow muted" role="status">
            {offset + 1}–{offset + runs.length} of {total.toLocaleString('en')}
          </p>
          {#if total > PAGE_SIZE}
            <Button
              icon={ChevronLeft}
              disabled={!offset}
              onclick={() => turnTo(offset - PAGE_SIZE)}
            >
              Newer
            </Button>
            <Button
              icon={ChevronRight}
              disabled={offset + PAGE_SIZE >= total}
              onclick={() => turnTo(offset + PAGE_SIZE)}
            >
              Older
            </Button>
          {/if}
        </div>
      {:else if search || status || offset}
        <Empty
          icon={SearchX}
          title="No run matches"
          text="The search looks in titles, keys, repositories, branches and reasons."
        >
          <Button onclick={() => router.replace('/runs')}>Show all runs</Button>
        </Empty>
      {:else}
        <Empty
          icon={History}
          title="No runs yet"
          text="Each attempt at a ticket is kept here, with its transcript and its changes."
        >
          <Button href="#/queue">See the queue</Button>
        </Empty>
      {/if}
    {/snippet}
  </Loaded>
</Page>

<style>
  input[type='search'] {
    width: 240px;
  }
  select {
    width: 130px;
  }
</style>
