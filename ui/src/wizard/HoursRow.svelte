<!-- @component The wizard's row for the working hours. -->
<script lang="ts">
  import { api } from '../api/routes';
  import RadioRow from '../components/RadioRow.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Setting from '../components/Setting.svelte';
  import Switch from '../components/Switch.svelte';
  import { Resource } from '../lib/resource.svelte';
  import { EVENING_QUESTIONS, KEEP_AWAKE } from '../pages/settings/limits';
  import { HOURS, type Answers } from './answers.svelte';
  import ConfirmRow from './ConfirmRow.svelte';

  let { answers }: { answers: Answers } = $props();

  const choices = new Resource(async () => {
    const [{ presets }, { hours, values }] = await Promise.all([
      api.hoursChoices(),
      api.settings(),
    ]);
    // Hours that were written before the first repository are not to be lost.
    const own = {
      id: 'own',
      name: 'As they are',
      description: hours.active.join(', '),
      active: hours.active,
    };
    const isOwn =
      hours.active.length > 0 &&
      !presets.some(({ active }) => active.join() === hours.active.join());
    return {
      presets: isOwn ? [own, ...presets] : presets,
      hours,
      values,
    };
  });
  const chosen = $derived.by(() => {
    const { presets, hours } = choices.value ?? {};
    const wanted = answers.settings.get(HOURS) ?? (hours?.active.length ? hours.active : undefined);
    return presets?.find(({ active }) => String(active) === String(wanted)) ?? presets?.[0];
  });
  const preview = new Resource(async () =>
    choices.value && chosen
      ? api.previewHours({ hours: { ...choices.value.hours, active: chosen.active }, stroke: null })
      : null,
  );

  $effect(() => {
    if (chosen) answers.settings.set(HOURS, chosen.active);
  });
</script>

<ConfirmRow
  name="Hours"
  summary={chosen ? `${chosen.name}: ${chosen.description}` : ''}
  note={preview.value?.outlook}
>
  <Loaded from={choices}>
    {#snippet children({ presets })}
      <fieldset class="panel" aria-label="Hours">
        {#each presets as { id, name, description, active } (id)}
          <RadioRow
            group="hours"
            title={name}
            text={description}
            checked={id === chosen?.id}
            onchoose={() => answers.settings.set(HOURS, active)}
          />
        {/each}
      </fieldset>
    {/snippet}
  </Loaded>
  {#if chosen?.active.length}
    <div class="panel">
      {#each [KEEP_AWAKE, EVENING_QUESTIONS] as { label, hint, path } (path)}
        <Setting {label} {hint}>
          <Switch
            bind:checked={
              () => Boolean(answers.settings.get(path) ?? choices.value?.values[path]),
              (isOn) => answers.settings.set(path, isOn)
            }
          />
        </Setting>
      {/each}
    </div>
  {/if}
</ConfirmRow>
