<!-- @component The wizard that sets Nightjar up, or adds another repository. -->
<script lang="ts">
  import { Check, TriangleAlert } from '@lucide/svelte';
  import { onDestroy, untrack } from 'svelte';

  import Button from '../components/Button.svelte';
  import SideNav from '../components/SideNav.svelte';
  import { router } from '../lib/router.svelte';
  import { Answers, type StepName } from './answers.svelte';
  import ConfirmStep from './ConfirmStep.svelte';
  import DoneStep from './DoneStep.svelte';
  import RepositoryStep from './RepositoryStep.svelte';
  import TokenStep from './TokenStep.svelte';
  import TrialStep from './TrialStep.svelte';
  import Welcome from './Welcome.svelte';

  let { isFirst }: { isFirst: boolean } = $props();

  // Finishing makes it no longer the first, and that must not change the steps under way.
  const wasFirst = untrack(() => isFirst);
  const begin = (): Answers => Object.assign(new Answers(), wasFirst ? { step: 'welcome' } : {});
  let answers = $state.raw(Answers.restore() ?? begin());

  const ORDER: StepName[] = ['welcome', 'repository', 'token', 'confirm', 'trial', 'done'];
  const steps = $derived(
    (
      [
        { name: 'repository', title: 'Repository', isNeeded: true },
        { name: 'token', title: 'Token', isNeeded: answers.needsToken || !answers.findings },
        { name: 'confirm', title: 'Confirm', isNeeded: true },
        { name: 'trial', title: 'Trial', isNeeded: answers.hasCommands || !answers.conventions },
      ] as const
    ).filter(({ isNeeded }) => isNeeded),
  );
  const isPast = (name: StepName): boolean => ORDER.indexOf(name) < ORDER.indexOf(answers.step);
  function hasFailed(name: StepName): boolean {
    if (name === 'trial') return Boolean(answers.trial?.failed.length || answers.trial?.trouble);
    return name === 'token' && answers.accessFailures.length > 0;
  }

  $effect(() =>
    ['welcome', 'done'].includes(answers.step) ? Answers.clearStored() : answers.store(),
  );
  onDestroy(() => answers.abort());

  function cancel(): void {
    answers.abort();
    Answers.clearStored();
    if (wasFirst) answers = begin();
    else router.go('/settings');
  }
</script>

{#if answers.step === 'welcome'}
  <Welcome onstart={() => (answers.step = 'repository')} />
{:else}
  <div class="wizard">
    <SideNav label="Steps" title={wasFirst ? 'Set up Nightjar' : 'Add a repository'}>
      <ol class="grow">
        {#each steps as { name, title }, index (name)}
          <li
            class={['inline', { done: isPast(name), failed: hasFailed(name) }]}
            aria-current={name === answers.step ? 'step' : undefined}
          >
            <span class="number">
              {#if !isPast(name)}{index + 1}
              {:else if hasFailed(name)}<TriangleAlert size={12} aria-label="Not mended yet" />
              {:else}<Check size={12} aria-label="Done" />{/if}
            </span>
            {title}
          </li>
        {/each}
      </ol>
      {#if answers.step !== 'done'}<Button look="quiet" onclick={cancel}>Cancel</Button>{/if}
    </SideNav>
    <main>
      {#if answers.step === 'repository'}
        <RepositoryStep {answers} isFirst={wasFirst} />
      {:else if answers.step === 'token'}
        <TokenStep {answers} />
      {:else if answers.step === 'confirm'}
        <ConfirmStep {answers} isFirst={wasFirst} />
      {:else if answers.step === 'trial' && answers.trial}
        <TrialStep {answers} trial={answers.trial} />
      {:else}
        <DoneStep {answers} />
      {/if}
    </main>
  </div>
{/if}

<style>
  .wizard {
    display: flex;
    flex: 1;
    min-height: 0;
  }
  li {
    gap: 10px;
    padding: 7px;
    color: var(--muted);
    font-weight: 500;
  }
  .number {
    display: grid;
    place-items: center;
    width: 22px;
    height: 22px;
    border-radius: 50%;
    background: var(--sunken);
    font-size: 12px;
  }
  li[aria-current] {
    color: var(--text);
  }
  li[aria-current] .number {
    background: var(--accent-solid);
    color: #fff;
  }
  .done .number {
    background: var(--good-wash);
    color: var(--good);
  }
  .done.failed .number {
    background: var(--warn-wash);
    color: var(--warn);
  }
  main {
    display: flex;
    flex: 1;
    min-width: 0;
  }
</style>
