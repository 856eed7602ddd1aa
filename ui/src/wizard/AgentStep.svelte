<!-- @component The wizard's step for choosing the coding agent. -->
<script lang="ts">
  import { RefreshCw } from '@lucide/svelte';

  import { Failure } from '../api/http';
  import { api } from '../api/routes';
  import Button from '../components/Button.svelte';
  import RadioRow from '../components/RadioRow.svelte';
  import Field from '../components/Field.svelte';
  import Loaded from '../components/Loaded.svelte';
  import TokenField from '../components/TokenField.svelte';
  import ToneIcon from '../components/ToneIcon.svelte';
  import { Resource } from '../lib/resource.svelte';
  import { VERDICT_TONES } from '../lib/tones';
  import type { StepProps } from './answers.svelte';
  import Step from './Step.svelte';

  let { answers, ...navigation }: StepProps = $props();

  const PATH = 'defaults.agent';
  /** What the worker calls an agent that is given by its command. */
  const CUSTOM = 'custom';
  const agents = new Resource(() => api.agents());
  const chosen = $derived(
    agents.value?.find(({ name }) => name === answers.settings.get(PATH)) ?? agents.value?.[0],
  );

  const isCustom = $derived(answers.agentCommand !== undefined);

  /** For an agent whose own login the sandbox keeps from it. */
  let token = $state('');

  async function saveAnswer(): Promise<boolean> {
    if (answers.agentCommand !== undefined) {
      const command = answers.agentCommand.trim();
      if (!command) throw Failure.at('agentCommand', 'Write a program and its arguments.');
      answers.agent = (await api.agents({ command })).find(({ name }) => name === CUSTOM)?.check;
      return true;
    }
    if (chosen?.needsToken && token.trim()) {
      answers.settings.set(PATH, chosen.name);
      await api.replaceToken(chosen.needsToken, { token });
      token = '';
      await agents.reload();
    }
    if (chosen) answers.settings.set(PATH, chosen.name);
    answers.agent = chosen?.check;
    return Boolean(chosen);
  }

  function choose(name: string): void {
    answers.agentCommand = undefined;
    answers.settings.set(PATH, name);
  }
</script>

<Step
  title="Which agent does the work?"
  subtitle="Nightjar runs the one that you have installed, on your own account."
  nextLabel={!isCustom && chosen?.check.verdict === 'fail' ? 'Continue anyway' : undefined}
  before={saveAnswer}
  {...navigation}
>
  <Loaded from={agents}>
    {#snippet children(list)}
      <fieldset class="panel" aria-label="Agent">
        {#each list as { name, check } (name)}
          <RadioRow
            group="agent"
            title={check.title}
            text={check.detail}
            checked={!isCustom && name === chosen?.name}
            onchoose={() => choose(name)}
          >
            <ToneIcon tone={VERDICT_TONES[check.verdict]} />
          </RadioRow>
        {/each}
        {#if list.every(({ name }) => name !== CUSTOM)}
          <RadioRow
            group="agent"
            title="A custom agent"
            text="Any program that reads a prompt and changes the files around it."
            checked={isCustom}
            onchoose={() => (answers.agentCommand = '')}
          />
        {/if}
      </fieldset>
      {#if isCustom}
        <Field
          label="Its command"
          hint="It runs in the worktree, and reads the prompt on standard input. Afterwards, allow its model’s host in Settings."
          path="agentCommand"
        >
          <input
            spellcheck="false"
            placeholder="my-agent --yes"
            bind:value={answers.agentCommand}
          />
        </Field>
      {:else if chosen?.needsToken}
        <TokenField
          label="Its token"
          storageHint="Run `claude setup-token`, and paste what it prints. Continue stores it in the keychain."
          bind:value={token}
        />
      {/if}
      <div><Button icon={RefreshCw} onclick={agents.reload}>Look again</Button></div>
    {/snippet}
  </Loaded>
</Step>
