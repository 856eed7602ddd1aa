<!-- @component The Queue page: what tonight will run, what else is ready, and why the others wait. -->
<script lang="ts">
  import {
    ArrowUpToLine,
    CircleMinus,
    Eye,
    Hourglass,
    Inbox,
    Laptop,
    RefreshCw,
    Zap,
  } from '@lucide/svelte';

  import { live } from '../../api/live.svelte';
  import { api } from '../../api/routes';
  import type { Choice, Ticket } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Empty from '../../components/Empty.svelte';
  import HoldCallout from '../../components/HoldCallout.svelte';
  import Loaded from '../../components/Loaded.svelte';
  import Page from '../../components/Page.svelte';
  import Section from '../../components/Section.svelte';
  import Sentence from '../../components/Sentence.svelte';
  import TicketRow from '../../components/TicketRow.svelte';
  import ToneIcon from '../../components/ToneIcon.svelte';
  import { ticketLabel } from '../../lib/format';
  import { problems } from '../../lib/problems.svelte';
  import { followRequest } from '../../lib/requests.svelte';
  import { Resource } from '../../lib/resource.svelte';
  import ShowMoreRows from './ShowMoreRows.svelte';
  import Requests from './Requests.svelte';
  import RunTicket from './RunTicket.svelte';
  import Tonight from './Tonight.svelte';

  const queue = new Resource(problems.readQueue, () => [
    live.runningIds,
    live.nightChoices,
    live.settingsRevision,
  ]);

  const check = new Resource(api.tonight, () => live.settingsRevision);
  /** The name that the dialog opens with. */
  let dialogTicket = $state<string>();

  const nameOf = ({ repo, key }: Pick<Ticket, 'repo' | 'key'>): string => `${repo}:${key}`;

  async function choose(
    ticket: Pick<Ticket, 'repo' | 'key'>,
    choice: Choice | null,
  ): Promise<void> {
    await api.chooseForTonight({ ticket: nameOf(ticket), choice });
    await queue.reload();
  }

  function refresh(): Promise<void> {
    void check.reload();
    return queue.reload();
  }

  async function run(ticket: Ticket): Promise<void> {
    followRequest(await api.runNow(ticket));
  }
</script>

<Page title="Queue" subtitle="Read from each repository just now. Looking starts no run.">
  {#snippet actions()}
    <Button icon={Zap} onclick={() => (dialogTicket = '')}>Run a ticket…</Button>
    <Button icon={RefreshCw} isBusy={queue.isLoading} onclick={refresh}>Refresh</Button>
  {/snippet}
  <Loaded from={queue}>
    {#snippet children({ ready, waiting, held, tonight })}
      {const planned = $derived(tonight.tickets.map(nameOf))}
      {const later = $derived(ready.filter((ticket) => !planned.includes(nameOf(ticket))))}
      {const others = $derived(waiting.filter((ticket) => !planned.includes(nameOf(ticket))))}
      {#snippet list(tickets: Ticket[], offset = 0)}
        <ol class="panel">
          <ShowMoreRows items={tickets} keyOf={nameOf}>
            {#snippet row(ticket, index)}
              {const label = $derived(ticketLabel(ticket.key))}
              {const isReady = $derived(ready.some((it) => nameOf(it) === nameOf(ticket)))}
              <TicketRow {ticket} position={offset + index + 1}>
                {#if isReady}
                  <Button
                    look="quiet"
                    icon={Eye}
                    aria-label="Preview {label}"
                    onclick={() => (dialogTicket = nameOf(ticket))}
                  />
                  <Button
                    look="quiet"
                    icon={ArrowUpToLine}
                    aria-label="Put {label} first"
                    onclick={() => choose(ticket, 'first')}
                  />
                {/if}
                <Button
                  look="quiet"
                  icon={CircleMinus}
                  aria-label="Leave {label} out tonight"
                  onclick={() => choose(ticket, 'leaveOut')}
                />
                {#if isReady}<Button onclick={() => run(ticket)}>Run this one</Button>{/if}
              </TicketRow>
            {/snippet}
          </ShowMoreRows>
        </ol>
      {/snippet}
      {#each held as hold, index (index)}
        <HoldCallout {hold} />
      {/each}
      <Tonight plan={tonight} warnings={check.value?.warnings ?? []} {list} />
      {#if later.length}
        <Section title="Ready, for a later night" count={later.length}>
          {@render list(later, planned.length)}
        </Section>
      {:else if !ready.length && !held.length}
        <Empty
          icon={Inbox}
          title="No ticket is ready"
          text="One appears here when it matches your tracker’s query, or is pushed to `backlog/todo/`."
        />
      {/if}
      {#if others.length}
        <Section title="Waiting" count={others.length}>
          <ul class="panel">
            <ShowMoreRows items={others} keyOf={nameOf}>
              {#snippet row(ticket)}
                <li class="row row-stop" tabindex="-1">
                  {#if ticket.needsEdit}
                    <ToneIcon tone="warn" label="Needs an edit" />
                  {:else if ticket.holder}
                    <Laptop size={16} class="muted" aria-label="On another machine" />
                  {:else}
                    <Hourglass size={16} class="muted" aria-hidden="true" />
                  {/if}
                  <div class="grow">
                    <p class="clip">
                      <span class="title">{ticket.title ?? ticketLabel(ticket.key)}</span>
                      <span class="muted small">{ticket.repo} · {ticketLabel(ticket.key)}</span>
                    </p>
                    <p class="muted small"><Sentence text={ticket.reason} /></p>
                  </div>
                  {#if tonight.leftOut.some((it) => nameOf(it) === nameOf(ticket))}
                    <Button onclick={() => choose(ticket, null)}>Put back</Button>
                  {:else if ticket.run}<Button href="#/runs/{ticket.run}">See the run</Button>
                  {:else if ticket.isGated}<Button onclick={() => (dialogTicket = nameOf(ticket))}>
                      Run it here…
                    </Button>{/if}
                </li>
              {/snippet}
            </ShowMoreRows>
          </ul>
        </Section>
      {/if}
    {/snippet}
  </Loaded>
  <Requests requests={live.overview?.requests ?? []} />
</Page>

{#if dialogTicket !== undefined}<RunTicket
    initial={dialogTicket}
    onclose={() => (dialogTicket = undefined)}
  />{/if}

<style>
  .title {
    margin-right: 4px;
    font-weight: 500;
  }
</style>
