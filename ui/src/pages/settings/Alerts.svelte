<!-- @component The settings for what Nightjar tells the user, and where. -->
<script lang="ts">
  import { session } from '../../api/session.svelte';
  import type { Settings } from '../../api/types';
  import Section from '../../components/Section.svelte';
  import { EVENTS } from '../../lib/alerts';
  import AlertChannels from './AlertChannels.svelte';
  import { EVENING_CHECK, EVENING_QUESTIONS } from './limits';
  import Limits from './Limits.svelte';
  import Toggle from './Toggle.svelte';

  let { values, notifications }: Pick<Settings, 'values' | 'notifications'> = $props();
</script>

{#if !session.isDemo}<AlertChannels />{/if}
<Section title="The evening">
  <div class="panel">
    <Limits limits={[EVENING_CHECK]} {values} />
    <Toggle {...EVENING_QUESTIONS} saved={values[EVENING_QUESTIONS.path]} />
  </div>
</Section>
<Section title="Notify me when">
  <div class="panel">
    {#each notifications as [kind, saved] (kind)}
      <Toggle label={EVENTS[kind][0]} hint={EVENTS[kind][1]} path="notifications.{kind}" {saved} />
    {/each}
  </div>
</Section>
