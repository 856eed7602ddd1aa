<!-- @component Pairs a repository with a webhook relay, or unpairs it. -->
<script lang="ts">
  import { api } from '../../api/routes';
  import type { RepoSettings } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Dialog from '../../components/Dialog.svelte';
  import FormFailure from '../../components/FormFailure.svelte';
  import RelayField from '../../components/RelayField.svelte';
  import { provideForm } from '../../lib/form.svelte';
  import { AsyncAction } from '../../lib/resource.svelte';

  let { repo }: { repo: RepoSettings } = $props();
  let entry = $state<{ relay: string; pairing: AsyncAction }>();
  provideForm(() => entry?.pairing.failure);

  async function onsubmit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (!entry || entry.pairing.isBusy) return;
    const { relay, pairing } = entry;
    if (await pairing.run(() => api.pair(repo.name, { relay }))) entry = undefined;
  }
</script>

<div class="inline" data-setting="Instant events" data-key="relay">
  <div class="grow">
    <h4>Instant events</h4>
    <p class="muted small">
      {repo.relay
        ? `They come through ${repo.relay}`
        : 'No relay is paired, so the forge is polled.'}
    </p>
  </div>
  {#if repo.relay}
    <Button onclick={() => api.pair(repo.name, { relay: null })}>Unpair</Button>
  {:else}
    <Button onclick={() => (entry = { relay: '', pairing: new AsyncAction() })}>
      Pair a relay
    </Button>
  {/if}
</div>

{#if entry}
  <Dialog title="A relay for {repo.name}" closeLabel="Cancel" onclose={() => (entry = undefined)}>
    <form id="relay" {onsubmit}><RelayField bind:value={entry.relay} /></form>
    <FormFailure />
    {#snippet buttons()}
      <Button look="primary" type="submit" form="relay" isBusy={entry?.pairing.isBusy}>
        Pair and test
      </Button>
    {/snippet}
  </Dialog>
{/if}
