<!--
  @component
  The wizard's step that shows what still fails, asks for spending caps, and saves the set-up.
-->
<script lang="ts">
  import { RefreshCw } from '@lucide/svelte';

  import { live } from '../api/live.svelte';
  import { api } from '../api/routes';
  import Button from '../components/Button.svelte';
  import Callout from '../components/Callout.svelte';
  import Checks from '../components/Checks.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Section from '../components/Section.svelte';
  import Setting from '../components/Setting.svelte';
  import Switch from '../components/Switch.svelte';
  import { Resource } from '../lib/resource.svelte';
  import { toast } from '../lib/toast.svelte';
  import LimitRow from '../pages/settings/LimitRow.svelte';
  import { SPENDING_CAPS } from '../pages/settings/limits';
  import type { StepProps } from './answers.svelte';
  import Conventions from './Conventions.svelte';
  import Step from './Step.svelte';

  let { answers, ...navigation }: StepProps = $props();

  const settings = new Resource(api.settings);
  const loginItem = new Resource(api.loginItem);
  const SANDBOX = 'worker.sandbox';
  const sandbox = $derived(settings.value?.sandbox);
  const isTurnedOff = $derived(answers.settings.get(SANDBOX) === 'off');
  const faults = $derived(
    [...(answers.findings?.checks ?? []), answers.agent ?? [], sandbox ?? []]
      .flat()
      .filter((check) => check.verdict === 'fail'),
  );
  const isHeld = $derived(faults.some((check) => !isTurnedOff || check.subject !== 'sandbox'));

  async function finish(): Promise<void> {
    await answers.finish();
    if (!answers.startsAtLogin) return;
    // The set-up is saved by now, so this must not look like its failure.
    await api.setLoginItem({ on: true }).catch(toast.showFailure);
  }
</script>

<Step
  title={isHeld ? 'Not all is ready' : 'Ready to go'}
  subtitle={isHeld
    ? 'You can finish now, but no ticket is taken until this is mended.'
    : 'Nothing has been saved so far.'}
  nextLabel="Finish"
  before={finish}
  {...navigation}
>
  {#if faults.length}<Checks checks={faults} />{/if}
  {#if sandbox?.verdict === 'fail' || isTurnedOff}
    {#if sandbox?.verdict === 'fail'}
      <div>
        <Button icon={RefreshCw} onclick={settings.reload}>Try the sandbox again</Button>
      </div>{/if}
    <div class="panel">
      <Setting
        label="Run without a sandbox"
        hint="Agents can then read your files and logins, and reach any host."
      >
        <Switch
          bind:checked={
            () => isTurnedOff,
            (isOff) =>
              isOff ? answers.settings.set(SANDBOX, 'off') : answers.settings.delete(SANDBOX)
          }
        />
      </Setting>
    </div>
  {/if}
  <div class="panel">
    {#if answers.repo}
      <Setting path="repos.*.name" label="Name" hint="What the repository is called in Nightjar.">
        <input required bind:value={answers.repo.name} />
      </Setting>
    {/if}
    {#if loginItem.value?.on === false}
      <Setting label="Start at login" hint="In the tray, so that no night is missed.">
        <Switch bind:checked={answers.startsAtLogin} />
      </Setting>
    {/if}
  </div>
  <Conventions {answers} />
  <Section title="Spending caps">
    <Loaded from={settings}>
      {#snippet children({ values })}
        <div class="panel">
          {#each SPENDING_CAPS as limit (limit.path)}
            {const saved = $derived(values[limit.path])}
            <LimitRow
              {limit}
              {saved}
              value={answers.settings.get(limit.path) ?? saved}
              onchange={(value) => answers.settings.set(limit.path, value)}
            />
          {/each}
        </div>
      {/snippet}
    </Loaded>
  </Section>
  {#if live.overview?.sandboxNotice}<Callout
      tone="warn"
      text="{live.overview.sandboxNotice}."
    />{/if}
</Step>
