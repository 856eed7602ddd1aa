<!-- @component The Settings page, which edits `workspace.toml`. -->
<script lang="ts">
  import { session } from '../../api/session.svelte';
  import type { JsonValue, Values } from '../../api/types';
  import Page from '../../components/Page.svelte';
  import Section from '../../components/Section.svelte';
  import Setting from '../../components/Setting.svelte';
  import { EVENTS } from '../../lib/alerts';
  import { settings } from '../../lib/settings.svelte';
  import AlertChannels from './AlertChannels.svelte';
  import Doctor from './Doctor.svelte';
  import Fallbacks, { withAgent } from './Fallbacks.svelte';
  import LimitRow from './LimitRow.svelte';
  import {
    SPENDING_CAPS,
    DELEGATION_LIMITS,
    EVENING_CHECK,
    EVENING_QUESTIONS,
    KEEP_AWAKE,
    MACHINE_LIMITS,
    PULL_REQUEST_LIMITS,
    WORKER_LIMITS,
    type Limit,
  } from './limits';
  import LoginItem from './LoginItem.svelte';
  import OptionalSetting from './OptionalSetting.svelte';
  import Repositories from './Repositories.svelte';
  import Sandbox from './Sandbox.svelte';
  import Toggle from './Toggle.svelte';
  import Tokens from './Tokens.svelte';
  import WithSettings from './WithSettings.svelte';
</script>

{#snippet limits(list: Limit[], values: Values)}
  {#each list as limit (limit.path)}
    {const saved: JsonValue = $derived(values[limit.path])}
    <LimitRow
      {limit}
      {saved}
      value={settings.get(limit.path, saved)}
      onchange={(value) => settings.set<JsonValue>(limit.path, saved, value)}
    />
  {/each}
{/snippet}

<Page title="Settings" subtitle={settings.saved?.file}>
  <WithSettings>
    {#snippet children({ values, repos, agents, employees, sandbox, notifications })}
      {const savedAgents = $derived(values['defaults.agent'])}
      {const chosen = $derived(settings.get('defaults.agent', savedAgents))}
      {const choose = (list: string[]) => settings.set('defaults.agent', savedAgents, list)}
      <Repositories {repos} {agents} {employees} />
      {#if !session.isDemo}<Tokens />{/if}
      <Section title="Spending">
        <div class="panel">{@render limits(SPENDING_CAPS, values)}</div>
      </Section>
      <Section title="Worker">
        <div class="panel">
          {#if !session.isDemo}<LoginItem />{/if}
          <Setting label="Agent" hint="It does the work on every ticket." path="defaults.agent">
            <select
              bind:value={() => chosen[0] ?? '', (name) => choose(withAgent(chosen, 0, name))}
            >
              {#each new Set([...agents, ...chosen]) as name (name)}<option>{name}</option>{/each}
            </select>
          </Setting>
          <div class="row"><Fallbacks {agents} {chosen} onchange={choose} /></div>
          {@render limits(WORKER_LIMITS, values)}
        </div>
      </Section>
      <Section title="The evening">
        <div class="panel">
          {@render limits([EVENING_CHECK], values)}
          <Toggle {...EVENING_QUESTIONS} saved={values[EVENING_QUESTIONS.path]} />
        </div>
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
          {#if employees.length}{@render limits(DELEGATION_LIMITS, values)}{/if}
        </div>
      </Section>
      <Section title="Pull requests">
        <div class="panel">
          {@render limits(PULL_REQUEST_LIMITS, values)}
          <div class="row">
            <div class="grow">
              <OptionalSetting
                label="Also listen to"
                hint="Logins of people and bots, separated by commas, beside the people with write access."
                placeholder="Nobody else"
                path="pull_requests.trusted"
                saved={values['pull_requests.trusted']}
              />
            </div>
          </div>
        </div>
      </Section>
      <Sandbox {values} check={sandbox} {repos} />
      <Section title="This machine">
        <div class="panel">
          <Toggle {...KEEP_AWAKE} saved={values[KEEP_AWAKE.path]} />
          {@render limits(MACHINE_LIMITS, values)}
        </div>
      </Section>
      <Section title="Notify me when">
        <div class="panel">
          {#each notifications as [kind, saved] (kind)}
            <Toggle
              label={EVENTS[kind][0]}
              hint={EVENTS[kind][1]}
              path="notifications.{kind}"
              {saved}
            />
          {/each}
        </div>
      </Section>
      {#if !session.isDemo}<AlertChannels />{/if}
      <Doctor />
    {/snippet}
  </WithSettings>
</Page>
