<!-- @component Lists the channels through which alerts leave the machine, and tests or removes one. -->
<script lang="ts">
  import { Plus } from '@lucide/svelte';
  import { live } from '../../api/live.svelte';
  import { api } from '../../api/routes';
  import type { ChannelStatus, Name } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import ConfirmButton from '../../components/ConfirmButton.svelte';
  import Loaded from '../../components/Loaded.svelte';
  import Section from '../../components/Section.svelte';
  import Sentence from '../../components/Sentence.svelte';
  import ToneIcon from '../../components/ToneIcon.svelte';
  import { CHANNELS, EVENTS } from '../../lib/alerts';
  import { Resource } from '../../lib/resource.svelte';
  import { toast } from '../../lib/toast.svelte';
  import AlertChannelForm from './AlertChannelForm.svelte';

  const troubles = $derived(live.overview?.problems.length);
  const channels = new Resource(api.alertChannels, () => [live.settingsRevision, troubles]);
  /** With no channel, it adds one. */
  let form = $state<{ channel?: ChannelStatus }>();

  function describe({ kind, events, atOnce, source }: ChannelStatus): string {
    const all = Object.keys(EVENTS).length;
    const which = events.length === all ? 'all events' : `${events.length} of ${all} events`;
    const when = atOnce ? 'at once' : 'quiet in the working hours';
    return `${CHANNELS[kind][0]} · ${which} · ${when} · its address is ${source}`;
  }

  async function test(name: Name): Promise<void> {
    await api.testAlertChannel(name).finally(channels.reload);
    toast.show(`The channel ${name} has taken the test message`);
  }

  function close(): void {
    form = undefined;
    void channels.reload();
  }
</script>

<Section title="Alerts on your phone">
  {#snippet aside()}
    <Button icon={Plus} onclick={() => (form = {})}>Add a channel</Button>
  {/snippet}
  <Loaded from={channels}>
    {#snippet children(list)}
      <ul class="panel">
        {#each list as channel (channel.name)}
          <li class="row">
            <ToneIcon tone={channel.trouble ? 'warn' : 'good'} />
            <div class="grow">
              <h3>{channel.name}</h3>
              <p class="muted small">{describe(channel)}</p>
              {#if channel.trouble}<p class="small"><Sentence text={channel.trouble} /></p>{/if}
            </div>
            <Button onclick={() => test(channel.name)}>Send a test</Button>
            <Button onclick={() => (form = { channel })}>Edit</Button>
            <ConfirmButton
              label="Remove {channel.name}"
              question="Remove the channel {channel.name}?"
              consequence="It gets no more alerts, and Nightjar forgets its address."
              answer="Remove the channel"
              onconfirm={() => api.removeAlertChannel(channel.name)}
            />
          </li>
        {:else}
          <li class="row muted">
            No alert leaves this machine. Add ntfy, Slack, Discord or a webhook.
          </li>
        {/each}
      </ul>
    {/snippet}
  </Loaded>
</Section>

{#if form}<AlertChannelForm channel={form.channel} onclose={close} />{/if}
