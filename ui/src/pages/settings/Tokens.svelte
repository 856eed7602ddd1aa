<!-- @component Lists the token of each host, and adds, replaces or removes one. -->
<script lang="ts">
  import { live } from '../../api/live.svelte';
  import { api } from '../../api/routes';
  import type { Host } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import ConfirmButton from '../../components/ConfirmButton.svelte';
  import Dialog from '../../components/Dialog.svelte';
  import FormFailure from '../../components/FormFailure.svelte';
  import Loaded from '../../components/Loaded.svelte';
  import Section from '../../components/Section.svelte';
  import Sentence from '../../components/Sentence.svelte';
  import TokenField from '../../components/TokenField.svelte';
  import ToneIcon from '../../components/ToneIcon.svelte';
  import { provideForm } from '../../lib/form.svelte';
  import { AsyncAction, Resource } from '../../lib/resource.svelte';
  import { toast } from '../../lib/toast.svelte';

  const tokens = new Resource(api.tokens, () => [live.settingsRevision, live.revision]);
  let entry = $state<{ host: Host; token: string; storing: AsyncAction }>();
  provideForm(() => entry?.storing.failure);
  const need = new Resource(async () => entry && api.tokenNeed(entry.host));

  async function store(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (!entry) return;
    const { host, token, storing } = entry;
    if (!(await storing.run(() => api.replaceToken(host, { token })))) return;
    entry = undefined;
    toast.show(`The token for ${host} is in the keychain`);
  }
</script>

{#if tokens.value?.length !== 0}
  <Section title="Tokens">
    <Loaded from={tokens}>
      {#snippet children(list)}
        <ul class="panel">
          {#each list as { host, usesKeychain, isFound, detail } (host)}
            <li class="row">
              <ToneIcon tone={isFound ? 'good' : 'warn'} />
              <div class="grow">
                <h3>{host}</h3>
                <p class="muted small"><Sentence text={detail} /></p>
              </div>
              {#if usesKeychain}
                <Button onclick={() => (entry = { host, token: '', storing: new AsyncAction() })}>
                  {isFound ? 'Replace' : 'Add a token'}
                </Button>
                {#if isFound}
                  <ConfirmButton
                    label="Remove"
                    question="Remove the token for {host}?"
                    consequence="Its repositories are held until there is another."
                    answer="Remove the token"
                    onconfirm={() => api.removeToken(host)}
                  />
                {/if}
              {/if}
            </li>
          {/each}
        </ul>
      {/snippet}
    </Loaded>
  </Section>
{/if}

{#if entry}
  <Dialog title="A token for {entry.host}" closeLabel="Cancel" onclose={() => (entry = undefined)}>
    <form id="token" onsubmit={store}>
      <TokenField
        label="Token"
        need={need.value}
        storageHint="It is checked, stored in the keychain, and never shown again."
        bind:value={entry.token}
      />
    </form>
    <FormFailure />
    {#snippet buttons()}
      <Button look="primary" type="submit" form="token" isBusy={entry?.storing.isBusy}>
        Check and store
      </Button>
    {/snippet}
  </Dialog>
{/if}
