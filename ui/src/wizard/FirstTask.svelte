<!--
  @component
  Helps to write a first ticket. Nightjar never writes the default branch, so the user commits or
  merges it.
-->
<script lang="ts">
  import { Copy, ExternalLink, GitBranch, RefreshCw } from '@lucide/svelte';

  import { api } from '../api/routes';
  import type { Proposal, TaskIdea } from '../api/types';
  import Button from '../components/Button.svelte';
  import Field from '../components/Field.svelte';
  import ProposalCallout from '../components/ProposalCallout.svelte';
  import Section from '../components/Section.svelte';
  import { Resource } from '../lib/resource.svelte';
  import { toast } from '../lib/toast.svelte';

  interface Props extends Pick<TaskIdea, 'repo' | 'forge' | 'branch'> {
    onpushed: () => Promise<void>;
  }

  let { repo, forge, branch, onpushed }: Props = $props();
  let title = $state('Check the README against the code');
  let description = $state(
    'Correct whatever in the README is no longer true. Change nothing else.',
  );
  let isMissing = $state(false);
  let proposal = $state.raw<Proposal>();
  const task = new Resource(() => api.firstTask({ repo, forge, branch, title, description }));

  async function copy(text: string): Promise<void> {
    await navigator.clipboard.writeText(text);
    toast.show('Copied');
  }

  async function propose(): Promise<void> {
    const task = { title, description, priority: null, timeout: null, arc: null, dependencies: [] };
    proposal = await api.addToBacklog(repo, { task });
  }

  async function findTicket(): Promise<void> {
    await onpushed();
    // Had it been found, this would have given way to the offer to run it.
    isMissing = true;
  }
</script>

<Section title="Write the first ticket">
  <div class="panel padded stack">
    <Field label="Title">
      <input
        bind:value={title}
        onkeydown={(event) => event.key === 'Enter' && event.preventDefault()}
      />
    </Field>
    <Field label="What should be done">
      <textarea rows="2" bind:value={description}></textarea>
    </Field>
    {#if task.value?.kind === 'issue'}
      {const { link, labels, tracker } = $derived(task.value)}
      <p class="muted">
        Write it in {tracker}, {labels === 'nightjar'
          ? 'and give it the label'
          : 'so that it matches'} <code>{labels}</code>.
      </p>
      <div class="inline wrap">
        {#if link}<Button icon={ExternalLink} href={link}>Open {tracker}</Button>{/if}
        <Button look="primary" icon={RefreshCw} onclick={findTicket}>Look for it</Button>
      </div>
    {:else if proposal}
      <ProposalCallout {proposal} />
      <div><Button look="primary" icon={RefreshCw} onclick={findTicket}>Look for it</Button></div>
    {:else if task.value}
      {const { link, commands } = $derived(task.value)}
      <p class="muted">
        Commit it {link ? `on ${forge}, or` : ''} with these commands, in a checkout of
        <code>{branch}</code>. Or have Nightjar push it on a branch, with a backlog if there is
        none.
      </p>
      <pre>{commands}</pre>
      <div class="inline wrap">
        {#if link}<Button icon={ExternalLink} href={link}>Commit on {forge}</Button>{/if}
        <Button icon={Copy} onclick={() => copy(commands)}>Copy the commands</Button>
        <Button icon={GitBranch} onclick={propose}>Push a branch</Button>
        <Button look="primary" icon={RefreshCw} onclick={findTicket}>Look for it</Button>
      </div>
    {/if}
    <p class="muted small" role="status">
      {task.failure?.message ?? (isMissing ? 'No ticket is ready yet.' : '')}
    </p>
  </div>
</Section>

<style>
  pre {
    padding: 10px 12px;
    border-radius: var(--radius);
    background: var(--sunken);
    white-space: pre-wrap;
  }
  p:empty {
    display: none;
  }
</style>
