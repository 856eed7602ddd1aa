<!-- @component The wizard's step that shows the set-up and the checks running once. -->
<script lang="ts">
  import { Circle, LoaderCircle } from '@lucide/svelte';

  import Button from '../components/Button.svelte';
  import Callout from '../components/Callout.svelte';
  import Sentence from '../components/Sentence.svelte';
  import ToneIcon from '../components/ToneIcon.svelte';
  import type { Answers } from './answers.svelte';
  import Step from './Step.svelte';
  import type { Trial, TriedCommand } from './trial.svelte';

  let { answers, trial }: { answers: Answers; trial: Trial } = $props();

  const isFetching = $derived(
    !trial.isOver && trial.commands.every(({ state }) => state === 'waiting'),
  );
  const hasFailed = $derived(trial.failed.length > 0 || trial.trouble !== undefined);
  let lacksTests = $state(false);
  const [title, nextLabel] = $derived.by(() => {
    if (!trial.isOver) return ['Trying the set-up and the checks', 'Finish without waiting'];
    if (!hasFailed && lacksTests) return ['Results will not be tested', 'Finish anyway'];
    return hasFailed ? ['That would fail at night too', 'Finish anyway'] : ['It works', 'Finish'];
  });

  function leaveOut(check: TriedCommand): void {
    if (answers.repo)
      answers.repo.verify = answers.repo.verify.filter((it) => it.trim() !== check.command);
    trial.commands = trial.commands.filter((it) => it !== check);
    lacksTests ||= check.command === answers.findings?.likelyVerify || !answers.repo?.verify.length;
  }

  async function finish(): Promise<void> {
    await answers.finish();
    trial.stop();
  }

  function goBack(): void {
    trial.stop();
    [answers.step, answers.trial] = ['confirm', undefined];
  }
</script>

<Step
  {title}
  subtitle="They run once on a fresh copy of the default branch, as they will at night. No agent starts."
  {nextLabel}
  before={finish}
  onback={goBack}
  onnext={() => (answers.step = 'done')}
>
  <ol class="panel" aria-label="Commands">
    {#each trial.commands as tried (tried)}
      {const { role, command, state, line, failure } = $derived(tried)}
      <li class="row">
        {#if state === 'running'}
          <LoaderCircle size={16} class="spin" aria-label="Running" />
        {:else if state === 'waiting'}
          <span class="muted inline"><Circle size={16} aria-label="Not run yet" /></span>
        {:else}
          <ToneIcon tone={failure ? 'bad' : 'good'} label={state} />
        {/if}
        <div class="grow">
          <code>{command}</code>
          {#if line}<p class="muted small clip">{line}</p>{/if}
          {#if failure}<p class="small"><Sentence text={failure.reason} /></p>{/if}
        </div>
        {#if failure && role === 'check'}
          <Button onclick={() => leaveOut(tried)}>Leave it out</Button>
        {:else}
          <span class="muted small">{role === 'setup' ? 'Set-up' : 'Check'}</span>
        {/if}
        {#if failure?.output}<pre>{failure.output}</pre>{/if}
      </li>
    {/each}
  </ol>
  <p class="muted" role="status">{isFetching ? 'Fetching the repository…' : ''}</p>
  {#if trial.trouble}
    <Callout tone="bad" text={trial.trouble} />
  {:else if trial.isOver && hasFailed}
    <Callout
      tone="warn"
      text="Go back to change a command, or to allow a host that it needs. If a tool is missing, install it and try again."
    />
  {:else if lacksTests}
    <Callout
      tone="warn"
      text="You have left out the tests, so Nightjar cannot tell whether an agent’s work passes them. You can add them in Settings later."
    />
  {/if}
</Step>

<style>
  li {
    flex-wrap: wrap;
  }
  pre {
    flex: 0 0 100%;
    padding: 8px 10px;
    border-radius: var(--radius);
    background: var(--sunken);
    white-space: pre-wrap;
  }
  p:empty {
    display: none;
  }
</style>
