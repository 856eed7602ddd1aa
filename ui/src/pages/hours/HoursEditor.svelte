<!--
  @component
  Edits the working hours. The worker checks each change before it joins the unsaved settings.
-->
<script lang="ts">
  import { api } from '../../api/routes';
  import type { Hours, Settings, Stroke } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Callout from '../../components/Callout.svelte';
  import Loaded from '../../components/Loaded.svelte';
  import { nowByMinute } from '../../lib/format';
  import { AsyncAction, Resource } from '../../lib/resource.svelte';
  import { settings } from '../../lib/settings.svelte';
  import Toggle from '../settings/Toggle.svelte';
  import WeekGrid from './WeekGrid.svelte';
  import WindowList from './WindowList.svelte';
  import ZonePicker from './ZonePicker.svelte';

  let { saved }: { saved: Settings } = $props();

  const KEYS = ['active', 'blocked', 'timezone'] as const;
  const edited = <Key extends keyof Hours>(key: Key): Hours[Key] =>
    settings.get(`worker.schedule.${key}`, saved.hours[key]);
  const hours: Hours = $derived({
    active: edited('active'),
    blocked: edited('blocked'),
    timezone: edited('timezone'),
  });

  const choices = new Resource(api.hoursChoices);
  const preview = new Resource(() => api.previewHours({ hours, stroke: null }), nowByMinute);
  const changing = new AsyncAction();

  /**
   * Each change starts from the result of the one before, and is kept only if the worker accepts it.
   * A field that gives `answered` shows a refusal itself.
   */
  function change(
    part: () => Partial<Hours>,
    { stroke, answered }: { stroke?: Stroke; answered?: (refusal?: string) => void } = {},
  ): void {
    const apply = async (): Promise<void> => {
      const next = await api.previewHours({
        hours: { ...hours, ...part() },
        stroke: stroke ?? null,
      });
      if (!answered) dropInputInShiftedRows(next.hours);
      KEYS.forEach((key) =>
        settings.set(`worker.schedule.${key}`, saved.hours[key], next.hours[key]),
      );
      preview.value = next;
    };
    void settings.enqueue(async () => {
      const attempt = answered ? new AsyncAction() : changing;
      const isAccepted = await attempt.run(apply);
      answered?.(attempt.failure?.message);
      return isAccepted;
    });
  }

  /** What was typed for one window must not be shown on another that takes its row. */
  function dropInputInShiftedRows(next: Hours): void {
    for (const key of ['active', 'blocked'] as const) {
      hours[key].forEach((window, index) => {
        if (next[key][index] !== window)
          settings.pendingInputs.delete(`worker.schedule.${key}.${index}`);
      });
    }
  }
</script>

<Loaded from={preview}>
  {#snippet children(week)}
    <div class="panel padded stack">
      <div class="inline wrap">
        <div class="inline grow presets" role="group" aria-label="Presets">
          {#each choices.value?.presets ?? [] as { id, name, description, active } (id)}
            {const isChosen = $derived(
              !hours.blocked.length && active.join() === hours.active.join(),
            )}
            <Button
              look={isChosen ? 'primary' : 'plain'}
              aria-pressed={isChosen}
              title={description}
              onclick={() => change(() => ({ active, blocked: [] }))}
            >
              {name}
            </Button>
          {/each}
        </div>
        {#if choices.value}
          <ZonePicker
            zone={hours.timezone}
            zones={choices.value.zones}
            machineZone={choices.value.machineZone}
            onchoose={(timezone, answered) => change(() => ({ timezone }), { answered })}
          />
        {/if}
      </div>
      <WeekGrid {week} onpaint={(stroke) => change(() => ({}), { stroke })} />
      <div role="status"><Callout tone="accent" text={week.outlook} /></div>
    </div>
    {#if changing.failure}<Callout tone="bad" text={changing.failure.message} />{/if}
    <WindowList
      title="Working"
      ifNone="No window is set, so every hour that is not blocked is a working hour."
      suggestion="22:00-06:00"
      written={week.hours.active}
      windows={week.active}
      path="worker.schedule.active"
      onchange={(alter, answered) => change(() => ({ active: alter(hours.active) }), { answered })}
    />
    <WindowList
      title="Blocked"
      ifNone="None. A blocked window wins over a working one."
      suggestion="12:00-13:00"
      written={week.hours.blocked}
      windows={week.blocked}
      path="worker.schedule.blocked"
      onchange={(alter, answered) =>
        change(() => ({ blocked: alter(hours.blocked) }), { answered })}
    />
    <div class="panel">
      <Toggle
        label="Catch up on missed hours"
        hint="If the machine slept through a whole window, take its tickets on waking."
        path="worker.schedule.catch_up_missed"
        saved={saved.values['worker.schedule.catch_up_missed']}
      />
    </div>
  {/snippet}
</Loaded>

<style>
  .presets {
    gap: 6px;
    min-width: max-content;
  }
</style>
