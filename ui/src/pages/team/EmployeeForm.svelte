<!-- @component The dialog that adds, edits or removes an employee. -->
<script lang="ts">
  import { untrack } from 'svelte';

  import { Failure } from '../../api/http';
  import { api } from '../../api/routes';
  import type { Employee, Name, Session, Settings } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import ConfirmButton from '../../components/ConfirmButton.svelte';
  import Dialog from '../../components/Dialog.svelte';
  import Field from '../../components/Field.svelte';
  import FormFailure from '../../components/FormFailure.svelte';
  import { provideForm } from '../../lib/form.svelte';
  import { AsyncAction } from '../../lib/resource.svelte';

  interface Props {
    /** None for a new one. */
    name?: Name;
    employees: Record<Name, Employee>;
    settings: Settings;
    sessions: Session[];
    onclose: () => void;
  }

  let { name, employees, settings, sessions, onclose }: Props = $props();
  const work = $derived(
    sessions
      .filter(
        ({ employee, status }) => employee === name && ['running', 'waiting'].includes(status),
      )
      .map(({ title }) => `“${title}”`),
  );
  const warning = $derived(
    work.length
      ? `It is at work on ${work.join(', ')}. That work fails when it next needs ${name}. `
      : '',
  );
  const before = untrack(() => {
    const old = name === undefined ? undefined : employees[name];
    return {
      persona: old?.persona ?? '',
      engine: old?.engine ?? settings.values['defaults.agent'][0] ?? '',
      model: old?.model ?? '',
      rank: old?.rank ?? 'employee',
      department: old?.department ?? '',
      reports_to: old?.reportsTo ?? '',
    };
  });
  const typed = $state({ ...before });
  let newName = $state('');
  const saving = new AsyncAction();
  provideForm(() => saving.failure);

  /** The worker checks the rest. A name that is empty or only dots would not reach it in an address. */
  function checkNewName(): void {
    if (/^[\s.]*$/.test(newName))
      throw Failure.at('name', 'Begin the name with a letter or a digit.');
    if (Object.hasOwn(employees, newName.trim().toLowerCase().normalize()))
      throw Failure.at('name', 'An employee has that name already.');
  }

  async function save(): Promise<void> {
    if (!name) checkNewName();
    // Only what was changed here, so that an edit made in the file meanwhile stays.
    const keys = (Object.keys(typed) as (keyof typeof typed)[]).filter(
      (key) => !name || typed[key] !== before[key],
    );
    await api.editEmployee(
      name ?? newName,
      Object.fromEntries(
        keys.map((key) => [key, typed[key].trim() || (key === 'persona' ? '' : null)]),
      ),
    );
    onclose();
  }

  function onsubmit(event: SubmitEvent): void {
    event.preventDefault();
    if (!saving.isBusy) void saving.run(save);
  }
</script>

<Dialog title={name ? `Edit ${name}` : 'A new employee'} closeLabel="Cancel" isWide {onclose}>
  <form id="employee" class="stack" {onsubmit}>
    {#if !name}
      <Field
        label="Name"
        path="name"
        hint="One with `review` in its name or its department does the reviews."
      >
        <input required spellcheck="false" bind:value={newName} />
      </Field>
    {/if}
    <Field
      label="Persona"
      path="persona"
      hint="What it is good at, and how it works. Managers choose by this."
    >
      <textarea required rows="4" bind:value={typed.persona}></textarea>
    </Field>
    <div class="columns">
      <Field label="Engine" path="engine">
        <select bind:value={typed.engine}>
          {#each new Set([...settings.agents, before.engine]) as agent (agent)}<option>
              {agent}
            </option>{/each}
        </select>
      </Field>
      <Field label="Model" path="model">
        <input spellcheck="false" placeholder="The engine’s own" bind:value={typed.model} />
      </Field>
    </div>
    <div class="columns">
      <Field label="Rank">
        <select bind:value={typed.rank}>
          <option value="executive">Executive</option>
          <option value="manager">Manager</option>
          <option value="employee">Employee</option>
        </select>
      </Field>
      <Field label="Reports to" path="reports_to">
        <select bind:value={typed.reports_to}>
          <option value="">You</option>
          {#each Object.keys(employees).filter((other) => other !== name) as other (other)}<option>
              {other}
            </option>{/each}
        </select>
      </Field>
      <Field label="Department"><input placeholder="None" bind:value={typed.department} /></Field>
    </div>
  </form>
  <FormFailure />
  {#snippet buttons()}
    {#if name}
      <ConfirmButton
        label="Remove"
        question="Remove {name}?"
        consequence="{warning}Its file is deleted. Its past sessions stay."
        answer="Remove it"
        onconfirm={() => saving.run(() => api.removeEmployee(name).then(onclose))}
      />
    {/if}
    <Button look="primary" type="submit" form="employee" isBusy={saving.isBusy}>Save it</Button>
  {/snippet}
</Dialog>
