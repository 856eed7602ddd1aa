<!-- @component The wizard's row for where the commands run: on this machine, or in containers. -->
<script lang="ts">
  import { Play } from '@lucide/svelte';

  import type { RunnerKind } from '../api/types';
  import Button from '../components/Button.svelte';
  import Field from '../components/Field.svelte';
  import Setting from '../components/Setting.svelte';
  import Switch from '../components/Switch.svelte';
  import { DEVCONTAINER_IMAGE, ENGINES, RUNNER_FIELDS } from '../lib/runners';
  import type { Answers } from './answers.svelte';
  import ConfirmRow from './ConfirmRow.svelte';

  let { answers }: { answers: Answers } = $props();

  const runner = $derived(answers.repo?.runner);
  const check = $derived(answers.checks.find(({ subject }) => subject === 'runner'));
  const note = $derived.by(() => {
    if (!runner) return undefined;
    if (!answers.isRunnerTried) return 'It has not been tried yet.';
    return check?.verdict === 'pass' ? 'A container has started.' : check?.detail;
  });

  function choose(kind: RunnerKind | ''): void {
    if (!answers.repo) return;
    const { image = '', namespace = '' } = runner ?? {};
    answers.repo.runner = kind ? { kind, image, namespace, isNetworkOpen: false } : undefined;
  }
</script>

<ConfirmRow
  name="Runner"
  summary={runner ? `Containers of ${ENGINES[runner.kind]}` : 'None, so agents run on this machine'}
  {note}
>
  <Field label="Where its commands run">
    <select bind:value={() => runner?.kind ?? '', choose}>
      <option value="">On this machine</option>
      {#each Object.entries(ENGINES) as [kind, title] (kind)}
        <option value={kind}>In containers of {title}</option>
      {/each}
    </select>
  </Field>
  {#if runner}
    <Field {...RUNNER_FIELDS.image} path="runners.*.image">
      <input spellcheck="false" placeholder={DEVCONTAINER_IMAGE} bind:value={runner.image} />
    </Field>
    {#if runner.kind === 'kubernetes'}
      <Field {...RUNNER_FIELDS.namespace}>
        <input spellcheck="false" placeholder="The context’s" bind:value={runner.namespace} />
      </Field>
      <div class="panel">
        <Setting
          label="Let runs reach any host"
          hint="Only for a cluster that cannot close their network."
        >
          <Switch bind:checked={runner.isNetworkOpen} />
        </Setting>
      </div>
    {/if}
    <div><Button icon={Play} onclick={() => answers.examine()}>Try the runner</Button></div>
  {/if}
</ConfirmRow>
