<!-- @component The settings about the machine that Nightjar runs on. -->
<script lang="ts">
  import { session } from '../../api/session.svelte';
  import type { Values } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Fold from '../../components/Fold.svelte';
  import Section from '../../components/Section.svelte';
  import { CONNECTION_LIMITS, KEEP_AWAKE, MACHINE_LIMITS } from './limits';
  import Limits from './Limits.svelte';
  import LoginItem from './LoginItem.svelte';
  import Toggle from './Toggle.svelte';

  let { values }: { values: Values } = $props();
</script>

<Section title="This machine">
  <div class="panel">
    {#if !session.isDemo}<LoginItem />{/if}
    <div class="row" data-setting="Working hours" data-key="worker.schedule.timezone">
      <div class="grow">
        <h3>Working hours</h3>
        <p class="muted small">The schedule and its time zone have a page of their own.</p>
      </div>
      <Button href="#/hours">Open Hours</Button>
    </div>
    <Toggle {...KEEP_AWAKE} saved={values[KEEP_AWAKE.path]} />
    <Limits limits={MACHINE_LIMITS} {values} />
  </div>
  <Fold title="Polling and the port">
    <div class="panel"><Limits limits={CONNECTION_LIMITS} {values} /></div>
  </Fold>
</Section>

<style>
  h3 {
    font-weight: 500;
  }
</style>
