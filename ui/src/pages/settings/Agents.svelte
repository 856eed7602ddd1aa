<!-- @component The settings that say which agent works, how long it may try, and who reviews it. -->
<script lang="ts">
  import type { Settings } from '../../api/types';
  import Fold from '../../components/Fold.svelte';
  import Section from '../../components/Section.svelte';
  import Setting from '../../components/Setting.svelte';
  import { settings } from '../../lib/settings.svelte';
  import Fallbacks, { withAgent } from './Fallbacks.svelte';
  import { DELEGATION_LIMITS, PATIENCE_LIMITS, RUNS_AT_ONCE } from './limits';
  import Limits from './Limits.svelte';

  let { values, agents, employees }: Pick<Settings, 'values' | 'agents' | 'employees'> = $props();

  const savedAgents = $derived(values['defaults.agent']);
  const chosen = $derived(settings.get('defaults.agent', savedAgents));
  const choose = (list: string[]): void => settings.set('defaults.agent', savedAgents, list);
</script>

<Section title="The agent">
  <div class="panel">
    <Setting label="Agent" hint="It does the work on every ticket." path="defaults.agent">
      <select bind:value={() => chosen[0] ?? '', (name) => choose(withAgent(chosen, 0, name))}>
        {#each new Set([...agents, ...chosen]) as name (name)}<option>{name}</option>{/each}
      </select>
    </Setting>
    <div class="row"><Fallbacks {agents} {chosen} onchange={choose} /></div>
    <Limits limits={[RUNS_AT_ONCE]} {values} />
  </div>
  <Fold title="When an agent is stuck">
    <div class="panel"><Limits limits={PATIENCE_LIMITS} {values} /></div>
  </Fold>
</Section>
<Section title="Team">
  <div class="panel">
    {#if employees.length}
      <Setting
        path="defaults.employee"
        label="Tickets go to"
        hint="Unless a repository or a rule names another."
      >
        <select
          bind:value={
            () => settings.get('defaults.employee', values['defaults.employee']),
            (name) => settings.set('defaults.employee', values['defaults.employee'], name)
          }
        >
          <option value={null}>A single agent</option>
          {#each employees as name (name)}<option>{name}</option>{/each}
        </select>
      </Setting>
    {/if}
    <Setting
      path="defaults.review"
      label="Review before a pull request"
      hint="By two sessions that did not write it. A ticket can ask for more."
    >
      <select
        bind:value={
          () => settings.get('defaults.review', values['defaults.review']),
          (level) => settings.set('defaults.review', values['defaults.review'], level)
        }
      >
        <option value="trust">None</option>
        <option value="verify">Verify</option>
        <option value="thorough">Thorough</option>
      </select>
    </Setting>
  </div>
  {#if employees.length}
    <Fold title="Limits on delegation">
      <div class="panel"><Limits limits={DELEGATION_LIMITS} {values} /></div>
    </Fold>
  {/if}
</Section>
