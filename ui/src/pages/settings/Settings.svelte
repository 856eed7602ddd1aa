<!-- @component The Settings page, which edits `workspace.toml`: its parts, and a search across them. -->
<script lang="ts">
  import { SearchX } from '@lucide/svelte';

  import { withQuery } from '../../api/http';
  import { session } from '../../api/session.svelte';
  import Button from '../../components/Button.svelte';
  import Empty from '../../components/Empty.svelte';
  import Page from '../../components/Page.svelte';
  import Section from '../../components/Section.svelte';
  import { onReveal, reveal } from '../../lib/reveal';
  import { router } from '../../lib/router.svelte';
  import { settings } from '../../lib/settings.svelte';
  import Agents from './Agents.svelte';
  import Alerts from './Alerts.svelte';
  import Doctor from './Doctor.svelte';
  import { SPENDING_CAPS } from './limits';
  import Limits from './Limits.svelte';
  import Machine from './Machine.svelte';
  import PullRequests from './PullRequests.svelte';
  import Repositories from './Repositories.svelte';
  import Runners from './Runners.svelte';
  import Sandbox from './Sandbox.svelte';
  import { findSettings } from './search';
  import Tokens from './Tokens.svelte';
  import WithSettings from './WithSettings.svelte';

  const PARTS = [
    'Repositories',
    'Agents',
    'Spending',
    'Pull requests',
    'Sandbox',
    'Runners',
    'Alerts',
    'Machine',
    'Doctor',
  ] as const;
  type Part = (typeof PARTS)[number];

  const current = $derived(PARTS.find((part) => part === router.query.part) ?? PARTS[0]);
  let words = $state('');
  let parts = $state<HTMLElement>();
  const isSearching = $derived(words.trim() !== '');
  const found = $derived(parts ? findSettings(parts, words) : []);

  function show(part: Part): void {
    words = '';
    router.replace('/settings', { part });
  }

  async function goTo(element: HTMLElement | undefined): Promise<void> {
    if (!element) return;
    await reveal(element, 'center');
    element
      .querySelector<HTMLElement>('input, select, textarea, a')
      ?.focus({ preventScroll: true });
  }
</script>

<Page title="Settings" subtitle={settings.saved?.file}>
  {#snippet actions()}
    <input
      type="search"
      aria-label="Search settings"
      placeholder="Search settings"
      bind:value={words}
      onkeydown={(event) => {
        if (event.key !== 'Enter') return;
        event.preventDefault();
        void goTo(found[0]?.element);
      }}
    />
  {/snippet}
  <nav class="inline wrap" aria-label="Parts of the settings">
    {#each PARTS as part (part)}
      <button aria-current={part === current && !isSearching} onclick={() => show(part)}>
        {part}
      </button>
    {/each}
  </nav>
  {#if found.length}
    <ul class="panel" aria-label="Settings that match">
      {#each found as { element, name, place } (element)}
        <li class="row">
          <button class="row-link" onclick={() => goTo(element)}>{name}</button>
          <span class="grow muted small">{place}</span>
        </li>
      {/each}
    </ul>
  {:else if isSearching}
    <Empty
      icon={SearchX}
      title="No setting here matches"
      text="Some keys are only in workspace.toml."
    >
      <Button href="#{withQuery('/help', { search: words })}">Look in the manual</Button>
    </Empty>
  {/if}
  <WithSettings>
    {#snippet children({ values, repos, runners, agents, employees, sandbox, notifications })}
      <!-- Every part stays on the page, so that the search and a refused value can lead into it. -->
      <div bind:this={parts}>
        {#each PARTS as part (part)}
          <div
            class="part"
            data-place={part}
            hidden={part !== current || isSearching}
            {@attach onReveal(() => show(part))}
          >
            {#if part === 'Repositories'}
              <Repositories {repos} {runners} {agents} {employees} />
              {#if !session.isDemo}<Tokens />{/if}
            {:else if part === 'Agents'}
              <Agents {values} {agents} {employees} />
            {:else if part === 'Spending'}
              <Section title="Caps on spending">
                <div class="panel"><Limits limits={SPENDING_CAPS} {values} /></div>
              </Section>
            {:else if part === 'Pull requests'}
              <PullRequests {values} />
            {:else if part === 'Sandbox'}
              <Sandbox {values} check={sandbox} {repos} />
            {:else if part === 'Runners'}
              <Runners {runners} {repos} />
            {:else if part === 'Alerts'}
              <Alerts {values} {notifications} />
            {:else if part === 'Machine'}
              <Machine {values} />
            {:else}
              <Doctor />
            {/if}
          </div>
        {/each}
      </div>
    {/snippet}
  </WithSettings>
</Page>

<style>
  input {
    flex: 0 0 220px;
  }
  button {
    padding: 0;
    border: 0;
    background: none;
    cursor: pointer;
  }
  nav {
    gap: 0 18px;
    margin-top: -8px;
    border-bottom: 1px solid var(--line);
  }
  nav button {
    margin-bottom: -1px;
    padding: 6px 0;
    border-bottom: 2px solid transparent;
    color: var(--muted);
    font-weight: 500;
  }
  nav button:hover {
    color: var(--text);
  }
  nav button[aria-current='true'] {
    border-color: var(--accent-solid);
    color: var(--text);
  }
  .part:not([hidden]) {
    display: flex;
    flex-direction: column;
    gap: 22px;
  }
</style>
