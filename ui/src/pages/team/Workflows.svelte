<!-- @component Lists the workflows, and starts one. -->
<script lang="ts">
  import { Play, Workflow as WorkflowIcon } from '@lucide/svelte';

  import { api } from '../../api/routes';
  import type { Name, RepoSettings, Workflow } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Dialog from '../../components/Dialog.svelte';
  import Empty from '../../components/Empty.svelte';
  import Field from '../../components/Field.svelte';
  import Section from '../../components/Section.svelte';
  import { followRequest } from '../../lib/requests.svelte';

  let { workflows, repos }: { workflows: Record<Name, Workflow>; repos: RepoSettings[] } = $props();
  const all = $derived(Object.entries(workflows));
  let starting = $state<{ name: Name; input: string; repo: string | null }>();

  async function start(): Promise<void> {
    if (!starting) return;
    followRequest(
      await api.startWorkflow(starting.name, { input: starting.input, repo: starting.repo }),
    );
    starting = undefined;
  }
</script>

<Section title="Workflows" count={all.length}>
  {#if all.length}
    <ul class="panel">
      {#each all as [name, { description, steps }] (name)}
        <li class="row">
          <div class="grow">
            <div class="inline">
              <h3>{name}</h3>
              <span class="muted small clip">{description}</span>
            </div>
            <p class="muted small">
              {steps
                .map(
                  ({ id, employee, approval }) =>
                    `${id} (${employee}${approval ? ', once you approve' : ''})`,
                )
                .join(' · ')}
            </p>
          </div>
          <Button
            icon={Play}
            aria-label="Start {name}"
            onclick={() => (starting = { name, input: '', repo: repos[0]?.name ?? null })}
          />
        </li>
      {/each}
    </ul>
  {:else}
    <Empty
      icon={WorkflowIcon}
      title="No workflow yet"
      text="A procedure of several steps is a file in `workflows/`, beside `workspace.toml`. A manager may propose one."
    />
  {/if}
</Section>

{#if starting}
  <Dialog title="Start {starting.name}" closeLabel="Cancel" onclose={() => (starting = undefined)}>
    <Field label="Input" hint="Every step reads it. It may be empty.">
      <textarea rows="3" bind:value={starting.input}></textarea>
    </Field>
    {#if repos.length > 1}
      <Field label="Repository">
        <select bind:value={starting.repo}>
          {#each repos as { name } (name)}<option>{name}</option>{/each}
        </select>
      </Field>
    {/if}
    {#snippet buttons()}<Button look="primary" onclick={start}>Start it</Button>{/snippet}
  </Dialog>
{/if}
