<!-- @component The runners: the container engines to which a repository's commands can be sent. -->
<script lang="ts">
  import { Container, Plus } from '@lucide/svelte';

  import { api, edit } from '../../api/routes';
  import type { JsonValue, RepoSettings, RunnerValues } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import ConfirmButton from '../../components/ConfirmButton.svelte';
  import Empty from '../../components/Empty.svelte';
  import Section from '../../components/Section.svelte';
  import Setting from '../../components/Setting.svelte';
  import { DEVCONTAINER_IMAGE, ENGINES, RUNNER_FIELDS } from '../../lib/runners';
  import { settings } from '../../lib/settings.svelte';
  import LimitRow from './LimitRow.svelte';
  import OptionalSetting from './OptionalSetting.svelte';

  let { runners, repos }: { runners: RunnerValues[]; repos: RepoSettings[] } = $props();

  const LIMITS = [
    { key: 'cpus', field: 'cpus', label: 'Processors', hint: 'For each run.' },
    { key: 'memory_mb', field: 'memoryMb', label: 'Memory', hint: 'In MiB, for each run.' },
  ] as const;

  async function save(path: string, value: JsonValue): Promise<void> {
    if (!settings.saved) return;
    await api.saveSettings({ revision: settings.saved.revision, edits: [edit(path, value)] });
    await settings.refresh();
  }

  function add(kind: string): Promise<void> {
    let name = kind;
    for (let number = 2; runners.some((it) => it.name === name); number += 1)
      name = `${kind}-${number}`;
    return save(`runners.${name}.kind`, kind);
  }
</script>

<Section title="Runners">
  {#each runners as runner (runner.name)}
    {const table = $derived(`runners.${runner.name}`)}
    {const users = $derived(repos.filter((it) => it.runner === runner.name).map((it) => it.name))}
    <div
      class="panel padded stack"
      role="group"
      aria-label="Runner {runner.name}"
      data-place={runner.name}
    >
      <div class="inline">
        <div class="grow">
          <h3>{runner.name}</h3>
          <p class="muted small">
            {ENGINES[runner.kind]} · {users.length
              ? `used by ${users.join(', ')}. The doctor tries it.`
              : 'not used yet. Name it in a repository’s settings.'}
          </p>
        </div>
        {#if !settings.isDirty && !users.length}
          <ConfirmButton
            label="Remove {runner.name}"
            question="Remove the runner {runner.name}?"
            consequence="Only its settings go. No image is touched."
            answer="Remove the runner"
            onconfirm={() => save(table, null)}
          />
        {/if}
      </div>
      <OptionalSetting
        {...RUNNER_FIELDS.image}
        placeholder={DEVCONTAINER_IMAGE}
        path="{table}.image"
        saved={runner.image}
      />
      <div class="columns">
        <OptionalSetting
          label={runner.kind === 'podman' ? 'Connection' : 'Context'}
          placeholder="The current one"
          path="{table}.context"
          saved={runner.context}
        />
        {#if runner.kind === 'kubernetes'}
          <OptionalSetting
            {...RUNNER_FIELDS.namespace}
            placeholder="The context’s"
            path="{table}.namespace"
            saved={runner.namespace}
          />
          <OptionalSetting
            label="Service account"
            placeholder="The namespace’s"
            path="{table}.service_account"
            saved={runner.serviceAccount}
          />
        {/if}
      </div>
      <div class="panel">
        {#each LIMITS as { key, field, label, hint } (key)}
          {const path = $derived(`${table}.${key}`)}
          <LimitRow
            limit={{ path, label, hint }}
            saved={runner[field]}
            value={settings.get<JsonValue>(path, runner[field])}
            onchange={(value) => settings.set<JsonValue>(path, runner[field], value)}
          />
        {/each}
        <Setting
          path="{table}.network"
          label="Its network"
          hint="An open one has all that the container’s host or cluster can reach."
        >
          <select
            bind:value={
              () => settings.get(`${table}.network`, runner.network),
              (network) => settings.set(`${table}.network`, runner.network, network)
            }
          >
            <option value={null}>As the sandbox</option>
            <option value="listed">Allowed hosts</option>
            <option value="open">Open</option>
          </select>
        </Setting>
      </div>
    </div>
  {:else}
    <Empty
      icon={Container}
      title="Agents run on this machine"
      text="A runner sends a repository’s set-up, agents and checks to containers instead."
    />
  {/each}
  <div class="inline wrap">
    {#each Object.entries(ENGINES) as [kind, title] (kind)}
      <Button icon={Plus} disabled={settings.isDirty} onclick={() => add(kind)}>Add {title}</Button>
    {/each}
  </div>
</Section>
