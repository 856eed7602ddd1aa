<!-- @component The Queue page: the tickets that are ready, and why the others wait. -->
<script lang="ts">
  import { Eye, Hourglass, Inbox, Laptop, RefreshCw, Zap } from '@lucide/svelte';

  import { live } from '../../api/live.svelte';
  import { api } from '../../api/routes';
  import type { Ticket } from '../../api/types';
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

  const queue = new Resource(problems.readQueue, () => [live.runningIds, live.settingsRevision]);

  /** The name that the dialog opens with. */
  let dialogTicket = $state<string>();

  const nameOf = ({ repo, key }: Pick<Ticket, 'repo' | 'key'>): string => `${repo}:${key}`;

  async function run(ticket: Ticket): Promise<void> {
    followRequest(await api.runNow(ticket));
  }
</script>

<Page title="Queue" subtitle="Read from each repository just now. Looking starts no run.">
  {#snippet actions()}
    <Button icon={Zap} onclick={() => (dialogTicket = '')}>Run a ticket…</Button>
    <Button icon={RefreshCw} isBusy={queue.isLoading} onclick={queue.reload}>Refresh</Button>
  {/snippet}
  <Loaded from={queue}>
    {#snippet children({ ready, waiting, held })}
      {#each held as hold, index (index)}
        <HoldCallout {hold} />
      {/each}
      {#if ready.length}
        <Section title="Ready, in pickup order" count={ready.length}>
          <ol class="panel">
            <ShowMoreRows items={ready} keyOf={nameOf}>
              {#snippet row(ticket, index)}
                <TicketRow {ticket} position={index + 1}>
                  <Button
                    look="quiet"
                    icon={Eye}
                    aria-label="Preview {ticketLabel(ticket.key)}"
                    onclick={() => (dialogTicket = nameOf(ticket))}
                  />
                  <Button onclick={() => run(ticket)}>Run this one</Button>
                </TicketRow>
              {/snippet}
            </ShowMoreRows>
          </ol>
        </Section>
      {:else if !held.length}
        <Empty
          icon={Inbox}
          title="No ticket is ready"
          text="One appears here when it matches your tracker’s query, or is pushed to `backlog/todo/`."
        />
      {/if}
      {#if waiting.length}
        <Section title="Waiting" count={waiting.length}>
          <ul class="panel">
            <ShowMoreRows items={waiting} keyOf={nameOf}>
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
                  {#if ticket.run}<Button href="#/runs/{ticket.run}">See the run</Button>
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
