<!-- @component What a run was refused: hosts by the sandbox, and tool calls by its agent. -->
<script lang="ts">
  import { api } from '../../api/routes';
  import type { HostPattern, Run } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Section from '../../components/Section.svelte';
  import ToneIcon from '../../components/ToneIcon.svelte';

  let { run, allowed }: { run: Run; allowed: HostPattern[] } = $props();
</script>

{#if run.blockedHosts.length}
  <Section title="Blocked hosts" count={run.blockedHosts.length}>
    <ul class="panel">
      {#each run.blockedHosts as host (host)}
        {const isAllowed = $derived(allowed.includes(host))}
        <li class="row">
          <ToneIcon tone={isAllowed ? 'good' : 'warn'} />
          <code class="grow">{host}</code>
          {#if isAllowed}
            <span class="muted small allowed">Allowed from the next run on</span>
          {:else}
            <Button onclick={() => api.allowHost(run.repo, { host })}>
              Allow for this repository
            </Button>
          {/if}
        </li>
      {/each}
    </ul>
    <p class="muted small">Allow only a host that you know. An agent can send it your code.</p>
  </Section>
{/if}
{#if run.deniedTools.length}
  <Section title="Denied by the agent’s own permissions" count={run.deniedTools.length}>
    <ul class="panel">
      {#each run.deniedTools as call (call)}<li class="row">
          <code class="grow">{call}</code>
        </li>{/each}
    </ul>
  </Section>
{/if}

<style>
  code {
    padding: 0;
    background: none;
    overflow-wrap: anywhere;
  }
  /* As high as the button that it replaces, so that the next one stays where it is. */
  .allowed {
    line-height: 32px;
  }
</style>
