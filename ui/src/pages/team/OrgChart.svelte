<!-- @component The employees, as a tree of who reports to whom. -->
<script lang="ts">
  import { Pencil, Plus, Users } from '@lucide/svelte';

  import { api, edit } from '../../api/routes';
  import type { Employee, Name, Session, Settings } from '../../api/types';
  import Badge from '../../components/Badge.svelte';
  import Button from '../../components/Button.svelte';
  import Callout from '../../components/Callout.svelte';
  import Empty from '../../components/Empty.svelte';
  import Section from '../../components/Section.svelte';
  import { capitalised } from '../../lib/format';
  import EmployeeForm from './EmployeeForm.svelte';
  import Indent from './Indent.svelte';

  type Row = Employee & { name: Name; depth: number };

  interface Props {
    employees: Record<Name, Employee>;
    settings: Settings;
    sessions: Session[];
  }

  let { employees, settings, sessions }: Props = $props();
  let editing = $state.raw<{ name?: Name }>();

  const below = (manager: Name | null, depth: number): Row[] =>
    Object.entries(employees)
      .filter(([, { reportsTo }]) => reportsTo === manager)
      .flatMap(([name, employee]) => [{ ...employee, name, depth }, ...below(name, depth + 1)]);
  const rows = $derived(below(null, 0));
  const chosen = $derived([
    settings.values['defaults.employee'],
    ...settings.repos.flatMap((repo) => [
      repo.employee,
      ...repo.routes.map((route) => route.employee),
    ]),
  ]);
  const top = $derived(rows.find(({ rank }) => rank !== 'employee') ?? rows[0]);
  const giveTickets = (name: Name): Promise<unknown> =>
    api.saveSettings({ revision: settings.revision, edits: [edit('defaults.employee', name)] });
</script>

<Section title="Organisation" count={rows.length}>
  {#snippet aside()}
    <Button look="quiet" icon={Plus} onclick={() => (editing = {})}>Add an employee</Button>
  {/snippet}
  {#if top}
    {#if !chosen.some(Boolean)}
      <Callout tone="accent" text="Tickets still go to a single agent.">
        <Button onclick={() => giveTickets(top.name)}>Give tickets to {top.name}</Button>
      </Callout>
    {/if}
    <ul class="panel">
      {#each rows as { name, depth, rank, department, engine, model, persona } (name)}
        <li class="row">
          <Indent {depth} />
          <div class="grow">
            <div class="inline">
              <h3>{name}</h3>
              <span class="muted small clip">
                {[capitalised(rank), department, engine, model].filter(Boolean).join(' · ')}
              </span>
            </div>
            <p class="muted small clip">{persona}</p>
          </div>
          {#if chosen.includes(name)}<Badge status="running" label="Gets the tickets" />{/if}
          <Button
            look="quiet"
            icon={Pencil}
            aria-label="Edit {name}"
            onclick={() => (editing = { name })}
          />
        </li>
      {/each}
    </ul>
  {:else}
    <Empty
      icon={Users}
      title="No employees yet"
      text="A lead splits a ticket, builders do the parts, and reviewers check them. That costs more than a single agent."
    >
      <Button look="primary" onclick={api.addStarters}>Add a starter team</Button>
    </Empty>
  {/if}
</Section>

{#if editing}<EmployeeForm
    name={editing.name}
    {employees}
    {settings}
    {sessions}
    onclose={() => (editing = undefined)}
  />{/if}
