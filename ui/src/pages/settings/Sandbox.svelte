<!-- @component The sandbox's settings, and for each repository the hosts that it allows and its caches. -->
<script lang="ts">
  import { live } from '../../api/live.svelte';
  import { api } from '../../api/routes';
  import type { Check, RepoName, RepoSettings, Values } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Fold from '../../components/Fold.svelte';
  import Loaded from '../../components/Loaded.svelte';
  import Section from '../../components/Section.svelte';
  import Setting from '../../components/Setting.svelte';
  import { bytes } from '../../lib/format';
  import { Resource } from '../../lib/resource.svelte';
  import { settings } from '../../lib/settings.svelte';
  import { toast } from '../../lib/toast.svelte';
  import { CACHE_LIMIT } from './limits';
  import Limits from './Limits.svelte';
  import ListSetting from './ListSetting.svelte';

  let { values, check, repos }: { values: Values; check: Check; repos: RepoSettings[] } = $props();

  const sandboxes = new Resource(api.sandboxes, () => [live.settingsRevision, live.runningIds]);
  const savedMode = $derived(values['worker.sandbox']);
  const savedNetwork = $derived(values['worker.network']);
  const isOn = $derived(settings.get('worker.sandbox', savedMode) !== 'off');
  const hasList = $derived(isOn && settings.get('worker.network', savedNetwork) === 'listed');

  async function clear(repo: RepoName): Promise<void> {
    await api.clearCaches(repo);
    await sandboxes.reload();
    toast.show(`The caches of ${repo} are empty`);
  }
</script>

<Section title="Sandbox">
  <div class="panel">
    <Setting path="worker.sandbox" label="Run agents in a sandbox" hint="{check.detail}.">
      <select
        bind:value={
          () => settings.get('worker.sandbox', savedMode),
          (mode) => settings.set('worker.sandbox', savedMode, mode)
        }
      >
        <option value={savedMode === 'off' ? 'auto' : savedMode}>On</option>
        <option value="off">Off</option>
      </select>
    </Setting>
    {#if isOn}
      <Setting
        path="worker.network"
        label="Network"
        hint="An open one has this machine’s own servers on it too."
      >
        <select
          bind:value={
            () => settings.get('worker.network', savedNetwork),
            (network) => settings.set('worker.network', savedNetwork, network)
          }
        >
          <option value="listed">Allowed hosts</option>
          <option value="open">Open</option>
        </select>
      </Setting>
    {/if}
  </div>
  <Loaded from={sandboxes}>
    {#snippet children(list)}
      {#each repos as { name, allowHosts }, index (name)}
        {const sandbox = $derived(list.find(({ repo }) => repo === name))}
        {const found = $derived(sandbox?.hosts.filter(({ reason }) => reason !== 'setting') ?? [])}
        <div
          class="panel padded stack"
          role="group"
          aria-label="Sandbox of {name}"
          data-place={name}
        >
          <div class="inline">
            <div class="grow">
              <h3>{name}</h3>
              <p class="muted small">
                {sandbox?.cacheBytes
                  ? `Its caches take ${bytes(sandbox.cacheBytes)}.`
                  : 'Its caches are empty.'}
              </p>
            </div>
            <Button disabled={!sandbox?.cacheBytes} onclick={() => clear(name)}>
              Clear caches
            </Button>
          </div>
          {#if hasList}
            <ListSetting
              label="Allowed hosts"
              hint="Such as `api.example.com`, `*.example.org` or, for a database on this machine, `localhost:5432`."
              noun="host"
              path="repos.{index}.allow_hosts"
              saved={allowHosts}
            />
            {#if found.length}
              <dl class="small" aria-label="Hosts that Nightjar allows by itself">
                {#each found as { host, why } (host)}
                  <dt>{host}</dt>
                  <dd class="muted">{why}</dd>
                {/each}
              </dl>
            {/if}
          {/if}
        </div>
      {/each}
    {/snippet}
  </Loaded>
  <Fold title="Further folders, and the size of caches">
    {#if isOn}
      <div class="panel padded stack">
        <ListSetting
          label="Also readable"
          hint="Beside the system and your toolchains, such as `~/sdk`."
          noun="path"
          path="worker.sandbox_readable"
          saved={values['worker.sandbox_readable']}
        />
        <ListSetting
          label="Also writable"
          hint="Name nothing here that your own builds run."
          noun="path"
          path="worker.sandbox_writable"
          saved={values['worker.sandbox_writable']}
        />
      </div>
    {/if}
    <div class="panel"><Limits limits={[CACHE_LIMIT]} {values} /></div>
  </Fold>
</Section>

<style>
  dl {
    display: grid;
    grid-template-columns: fit-content(50%) 1fr;
    gap: 2px 16px;
  }
  dt {
    font-family: var(--mono);
    overflow-wrap: anywhere;
  }
</style>
