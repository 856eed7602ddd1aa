<!-- @component The main window: the sidebar, the header, and the page that the address names. -->
<script lang="ts">
  import { MapPinOff } from '@lucide/svelte';

  import type { Overview } from '../api/types';
  import Button from '../components/Button.svelte';
  import Empty from '../components/Empty.svelte';
  import Page from '../components/Page.svelte';
  import { problems } from '../lib/problems.svelte';
  import { announceOutcomes } from '../lib/requests.svelte';
  import { router } from '../lib/router.svelte';
  import Automations from '../pages/automations/Automations.svelte';
  import Board from '../pages/board/Board.svelte';
  import History from '../pages/History.svelte';
  import Hours from '../pages/hours/Hours.svelte';
  import Outcomes from '../pages/outcomes/Outcomes.svelte';
  import Queue from '../pages/queue/Queue.svelte';
  import Report from '../pages/report/Report.svelte';
  import Run from '../pages/run/Run.svelte';
  import Settings from '../pages/settings/Settings.svelte';
  import Team from '../pages/team/Team.svelte';
  import Header from './Header.svelte';
  import LoadFailure from './LoadFailure.svelte';
  import { restoreScrollOnBack } from './scrollPosition';
  import SaveBar from './SaveBar.svelte';
  import Sidebar from './Sidebar.svelte';

  let { overview }: { overview: Overview } = $props();
  const runId = $derived(/^\/runs\/(\d+)$/.exec(router.path)?.[1]);

  const reviewId = $derived(/^\/review\/(\d+)$/.exec(router.path)?.[1]);
  $effect(() => announceOutcomes(overview.requests));
</script>

<div class="shell">
  <Sidebar problems={problems.all.length} />
  <div class="column">
    <Header {overview} />
    {#key router.path}
      <main {@attach restoreScrollOnBack}>
        {#if router.path === '/'}
          <Report {overview} />
        {:else if router.path === '/queue'}
          <Queue />
        {:else if router.path === '/board'}
          <Board />
        {:else if router.path === '/team'}
          <Team />
        {:else if router.path === '/automations'}
          <Automations />
        {:else if router.path === '/runs'}
          <History />
        {:else if runId}
          <Run id={Number(runId)} />
        {:else if reviewId}
          <!-- Its libraries are large, so they are loaded only here. -->
          {#await import('../pages/review/Review.svelte') then { default: Review }}
            <Review id={Number(reviewId)} />
          {:catch}
            <LoadFailure title="Review" />
          {/await}
        {:else if router.path === '/outcomes'}
          <Outcomes />
        {:else if router.path === '/hours'}
          <Hours />
        {:else if router.path === '/settings'}
          <Settings />
        {:else if router.path === '/help'}
          {#await import('../pages/Help.svelte') then { default: Help }}
            <Help />
          {:catch}
            <LoadFailure title="Help" />
          {/await}
        {:else}
          <Page title="Not found">
            <Empty
              icon={MapPinOff}
              title="There is no such page"
              text="The link may be from another version."
            >
              <Button href="#/">Go to the report</Button>
            </Empty>
          </Page>
        {/if}
      </main>
    {/key}
    <SaveBar />
  </div>
</div>

<style>
  .shell {
    display: flex;
    flex: 1;
    min-height: 0;
  }
  .column {
    display: flex;
    flex: 1;
    flex-direction: column;
    min-width: 0;
  }
  main {
    position: relative;
    flex: 1;
    overflow-y: auto;
  }
</style>
