<!-- @component The wizard that sets Nightjar up, or adds another repository. -->
<script lang="ts">
  import { Check, TriangleAlert } from '@lucide/svelte';
  import { untrack } from 'svelte';

  import type { Check as Finding } from '../api/types';
  import Button from '../components/Button.svelte';
  import SideNav from '../components/SideNav.svelte';
  import { router } from '../lib/router.svelte';
  import AccessStep from './AccessStep.svelte';
  import AgentStep from './AgentStep.svelte';
  import DoneStep from './DoneStep.svelte';
  import EventsStep from './EventsStep.svelte';
  import HoursStep from './HoursStep.svelte';
  import { Answers } from './answers.svelte';
  import RepositoryStep from './RepositoryStep.svelte';
  import ReviewStep from './ReviewStep.svelte';
  import TicketsStep from './TicketsStep.svelte';
  import Welcome from './Welcome.svelte';

  let { isFirst }: { isFirst: boolean } = $props();

  // Finishing makes it no longer the first, and that must not change the steps under way.
  const wasFirst = untrack(() => isFirst);
  const WELCOME = -1;
  const begin = (): Answers => Object.assign(new Answers(), { step: wasFirst ? WELCOME : 0 });
  let answers = $state.raw(Answers.restore() ?? begin());
  const isOfTickets = ({ subject }: Finding): boolean =>
    subject === 'tickets' || subject === 'trust';
  const steps = $derived([
    { name: 'Repository', view: RepositoryStep },
    { name: 'Access', view: AccessStep, hasFailed: !answers.failures.every(isOfTickets) },
    { name: 'Tickets', view: TicketsStep, hasFailed: answers.failures.some(isOfTickets) },
    ...(wasFirst
      ? [
          { name: 'Agent', view: AgentStep, hasFailed: answers.agent?.verdict === 'fail' },
          { name: 'Hours', view: HoursStep },
        ]
      : []),
    ...(answers.findings?.forge ? [{ name: 'Events', view: EventsStep }] : []),
    { name: 'Review', view: ReviewStep },
  ]);
  const step = $derived(answers.step);
  const Step = $derived(steps[step]?.view);

  $effect(() => (Step ? answers.store() : Answers.clearStored()));

  function cancel(): void {
    answers.abort();
    Answers.clearStored();
    if (wasFirst) answers = begin();
    else router.go('/settings');
  }
</script>

{#if step === WELCOME}
  <Welcome onstart={() => (answers.step = 0)} />
{:else}
  <div class="wizard">
    <SideNav label="Steps" title={wasFirst ? 'Set up Nightjar' : 'Add a repository'}>
      <ol class="grow">
        {#each steps as { name, hasFailed }, index (name)}
          <li
            class={['inline', { done: index < step, failed: hasFailed }]}
            aria-current={index === step ? 'step' : undefined}
          >
            <span class="number">
              {#if index >= step}{index + 1}
              {:else if hasFailed}<TriangleAlert size={12} aria-label="Not mended yet" />
              {:else}<Check size={12} aria-label="Done" />{/if}
            </span>
            {name}
          </li>
        {/each}
      </ol>
      {#if Step}<Button look="quiet" onclick={cancel}>Cancel</Button>{/if}
    </SideNav>
    <main>
      {#if Step}
        <Step
          {answers}
          onnext={() => answers.step++}
          onback={step > 0 || wasFirst ? () => answers.step-- : undefined}
        />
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
