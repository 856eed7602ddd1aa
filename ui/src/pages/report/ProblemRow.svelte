<!-- @component A problem that needs the user, with the buttons that resolve it. -->
<script lang="ts">
  import { X } from '@lucide/svelte';

  import { api } from '../../api/routes';
  import type { ProblemLine } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import ConfirmButton from '../../components/ConfirmButton.svelte';
  import HelpButton from '../../components/HelpButton.svelte';
  import Sentence from '../../components/Sentence.svelte';
  import ToneIcon from '../../components/ToneIcon.svelte';
  import { followRequest } from '../../lib/requests.svelte';
  import { dismiss } from '../run/dismiss';
  import Question from '../run/Question.svelte';
  import { retry } from '../run/retry';

  let { problem }: { problem: ProblemLine } = $props();
  const { kind, title, detail, run, ticket, actions } = $derived(problem);
</script>

<li class="row">
  <ToneIcon tone={kind === 'failed' ? 'bad' : 'warn'} />
  <div class="grow">
    {#if run}<a class="row-link" href="#/runs/{run}">{title}</a>{:else}<p class="title">
        {title}
      </p>{/if}
    {#if run && kind === 'question'}
      <div class="question">
        <Question {run} question={detail} isOpen={actions.includes('answer')} />
      </div>
    {:else}
      <p class="muted small"><Sentence text={detail} /></p>
    {/if}
  </div>
  <HelpButton topic={problem.help} />
  {#if run && kind !== 'question' && actions.includes('retry')}
    <Button onclick={() => retry(run)}>Retry</Button>
  {/if}
  {#if run && ['failed', 'question'].includes(kind) && actions.includes('dismiss')}
    <Button
      look="quiet"
      icon={X}
      aria-label="Dismiss"
      onclick={() => dismiss(run, `Dismissed “${title}”`)}
    />
  {/if}
  {#if ticket && actions.includes('runNow')}
    <Button onclick={() => api.runByName(ticket).then(followRequest)}>Rescue it</Button>
  {:else if kind === 'approval'}
    <Button look="primary" href="#/team">Decide</Button>
  {:else if kind === 'heldForToken'}
    <Button href="#/settings">Open Settings</Button>
  {:else if kind === 'database'}
    <Button onclick={api.resume}>Resume</Button>
  {:else if kind === 'noSandbox'}
    <ConfirmButton
      label="Run without a sandbox"
      question="Run without a sandbox?"
      consequence="Agents can then read your files and logins, and reach any host. One poisoned ticket or dependency is enough to misuse that."
      answer="Turn the sandbox off"
      onconfirm={api.turnSandboxOff}
    />
  {:else if kind === 'notSetUp'}
    <Button look="primary" href="#/setup">Set up</Button>
  {/if}
</li>

<style>
  /* Above the link that covers the row, so that its text and its box can be used. */
  .question {
    position: relative;
    margin-top: 4px;
  }

  .title {
    font-weight: 500;
  }
</style>
