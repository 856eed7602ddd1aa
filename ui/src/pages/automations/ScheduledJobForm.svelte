<!-- @component The dialog that adds, edits or removes an automation or an estimation. -->
<script lang="ts">
  import { untrack } from 'svelte';

  import { Failure } from '../../api/http';
  import type { Settings } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import ConfirmButton from '../../components/ConfirmButton.svelte';
  import Dialog from '../../components/Dialog.svelte';
  import Field from '../../components/Field.svelte';
  import FormFailure from '../../components/FormFailure.svelte';
  import Switch from '../../components/Switch.svelte';
  import { provideForm } from '../../lib/form.svelte';
  import { AsyncAction } from '../../lib/resource.svelte';
  import Fallbacks, { withAgent } from '../settings/Fallbacks.svelte';
  import {
    jobsIn,
    fieldsOf,
    ScheduledJobEditor,
    type JobFields,
    type Table,
  } from './scheduledJobs';

  interface Props {
    from: Settings;
    table: Table;
    index: number;
    onclose: () => void;
  }

  let { from, table, index, onclose }: Props = $props();
  const [old, isAutomation] = untrack(() => [jobsIn(from, table)[index], table === 'automations']);
  const repos = $derived(from.repos.filter((repo) => isAutomation || repo.trackerInfo));
  const saving = new AsyncAction();
  provideForm(() => saving.failure);

  const shown = untrack(() => fieldsOf(old, from));
  const editor = untrack(() => new ScheduledJobEditor(table, shown));
  const typed = $state({
    ...shown,
    interval: shown.interval || '1d',
    cron: shown.cron || '0 3 * * 1',
    repo: untrack(() => (old ? shown.repo : (repos[0]?.name ?? ''))),
  });
  let timing = $state(shown.cron ? 'cron' : 'interval');
  const at = (key: keyof JobFields): string => `${table}.*.${key}`;

  async function save(): Promise<void> {
    const wanted: JobFields = {
      ...$state.snapshot(typed),
      id: typed.id.trim(),
      interval: timing === 'interval' ? typed.interval : '',
      cron: timing === 'cron' ? typed.cron : '',
      agent: typed.workflow ? [] : [...typed.agent],
    };
    const text = isAutomation ? 'prompt' : 'query';
    if (!wanted.id) throw Failure.at(at('id'), 'Give it a name.');
    if (!wanted[text].trim() && !wanted.workflow) throw Failure.at(at(text), 'Fill this in.');
    await editor.save(wanted);
    onclose();
  }

  function onsubmit(event: SubmitEvent): void {
    event.preventDefault();
    if (!saving.isBusy) void saving.run(save);
  }
</script>

<Dialog
  title={old ? `Edit ${old.id}` : `A new ${isAutomation ? 'automation' : 'estimation'}`}
  closeLabel="Cancel"
  isWide
  {onclose}
>
  <form id="routine" class="stack" {onsubmit}>
    <Field label="Name" path={at('id')}><input spellcheck="false" bind:value={typed.id} /></Field>
    {#if isAutomation}
      {#if from.workflows.length}
        <Field label="Workflow" path={at('workflow')}>
          <select bind:value={typed.workflow}>
            <option value="">None: one agent does it</option>
            {#each from.workflows as name (name)}<option>{name}</option>{/each}
          </select>
        </Field>
      {/if}
      <Field label={typed.workflow ? 'Its input' : 'What the agent should do'} path={at('prompt')}>
        <textarea rows="4" bind:value={typed.prompt}></textarea>
      </Field>
    {:else}
      <Field
        label="Which tickets"
        path={at('query')}
        hint={repos.find(({ name }) => name === typed.repo)?.trackerInfo?.queryHint}
      >
        <input spellcheck="false" bind:value={typed.query} />
      </Field>
    {/if}
    <div class="columns">
      <Field label="When">
        <select bind:value={timing}>
          <option value="interval">At an interval</option>
          <option value="cron">By the clock</option>
        </select>
      </Field>
      {#if timing === 'cron'}
        <Field
          label="Cron"
          path={at('cron')}
          hint="Minute, hour, day, month and weekday, in the time zone of the hours."
        >
          <input required spellcheck="false" bind:value={typed.cron} />
        </Field>
      {:else}
        <Field
          label="Interval"
          path={at('interval')}
          hint="Such as `12h` or `7d`. A new one is due at once."
        >
          <input required spellcheck="false" bind:value={typed.interval} />
        </Field>
      {/if}
    </div>
    <div class="columns">
      <Field label="Repository" path={at('repo')}>
        <select bind:value={typed.repo}>
          {#each repos as { name } (name)}<option>{name}</option>{/each}
        </select>
      </Field>
      <Field label="Agent" path={at('agent')}>
        <select
          disabled={!!typed.workflow}
          bind:value={
            () => typed.agent[0] ?? '',
            (name) => (typed.agent = name ? withAgent(typed.agent, 0, name) : [])
          }
        >
          <option value="">The repository’s</option>
          {#each new Set([...from.agents, ...typed.agent]) as name (name)}<option>
              {name}
            </option>{/each}
        </select>
      </Field>
    </div>
    {#if typed.agent.length && !typed.workflow}
      <Fallbacks
        agents={from.agents}
        chosen={typed.agent}
        onchange={(list) => (typed.agent = list)}
      />
    {/if}
    <label class="inline"><Switch bind:checked={typed.enabled} />Run it on this schedule</label>
  </form>
  <FormFailure />
  {#snippet buttons()}
    {#if old}
      <ConfirmButton
        label="Remove"
        question="Remove {old.id}?"
        consequence="It runs no more. Its runs and pull requests stay."
        answer="Remove it"
        onconfirm={() => editor.remove().then(onclose)}
      />
    {/if}
    <Button look="primary" type="submit" form="routine" isBusy={saving.isBusy}>Save it</Button>
  {/snippet}
</Dialog>

<style>
  select {
    flex: 1;
  }
</style>
