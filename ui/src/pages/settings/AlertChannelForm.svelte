<!-- @component The dialog that adds an alert channel, or changes one. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { api } from '../../api/routes';
  import type { AlertKind, ChannelKind, ChannelStatus } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Dialog from '../../components/Dialog.svelte';
  import Field from '../../components/Field.svelte';
  import FormFailure from '../../components/FormFailure.svelte';
  import Setting from '../../components/Setting.svelte';
  import Switch from '../../components/Switch.svelte';
  import { CHANNELS, EVENTS } from '../../lib/alerts';
  import { provideForm } from '../../lib/form.svelte';
  import { AsyncAction, Resource } from '../../lib/resource.svelte';

  let { channel, onclose }: { channel?: ChannelStatus; onclose: () => void } = $props();

  const saved = untrack(() => channel);
  let kind = $state<ChannelKind>(saved?.kind ?? 'ntfy');
  let address = $state('');
  let events = $state(saved?.events ?? (Object.keys(EVENTS) as AlertKind[]));
  let atOnce = $derived(saved?.atOnce ?? kind === 'webhook');
  const secret = new Resource(async () => (kind === 'webhook' ? api.alertSecret() : null));
  const saving = new AsyncAction();
  provideForm(() => saving.failure);

  async function onsubmit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (saving.isBusy) return;
    const change = { events, atOnce, address: address.trim() || undefined };
    const save = (): Promise<unknown> =>
      saved ? api.editAlertChannel(saved.name, change) : api.addAlertChannel({ kind, ...change });
    if (await saving.run(save)) onclose();
  }
</script>

<Dialog
  title={saved ? `The channel ${saved.name}` : 'A new channel'}
  closeLabel="Cancel"
  isWide
  {onclose}
>
  <form id="channel" class="stack" {onsubmit}>
    {#if !saved}
      <Field label="Service">
        <select bind:value={kind}>
          {#each Object.entries(CHANNELS) as [value, [name]] (value)}<option {value}>
              {name}
            </option>{/each}
        </select>
      </Field>
    {/if}
    {#if saved?.usesKeychain !== false}
      <Field
        label="Address"
        path="address"
        hint="{CHANNELS[kind][1]} It is stored in the keychain, and never shown again."
      >
        <input
          type="password"
          autocomplete="off"
          placeholder={saved ? 'Unchanged' : ''}
          bind:value={address}
        />
      </Field>
    {/if}
    {#if secret.value}
      <Field label="Signing secret" hint="Your receiver checks `webhook-signature` with it.">
        <input readonly value={secret.value} />
      </Field>
    {/if}
    <fieldset>
      <legend>Send a message when</legend>
      {#each Object.entries(EVENTS) as [value, [label]] (value)}
        <label class="inline"><input type="checkbox" {value} bind:group={events} />{label}</label>
      {/each}
    </fieldset>
    <div class="panel">
      <Setting
        label="At once, even at night"
        hint="Otherwise what arises in the working hours waits for their summary, unless it stops all work."
      >
        <Switch bind:checked={atOnce} />
      </Setting>
    </div>
  </form>
  <FormFailure />
  {#snippet buttons()}
    <Button look="primary" type="submit" form="channel" isBusy={saving.isBusy}>
      {saved ? 'Save the channel' : 'Add the channel'}
    </Button>
  {/snippet}
</Dialog>

<style>
  fieldset {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(220px, 1fr));
    gap: 6px 16px;
    padding: 0;
    border: 0;
  }

  legend {
    margin-bottom: 6px;
    padding: 0;
    font-weight: 500;
  }
</style>
