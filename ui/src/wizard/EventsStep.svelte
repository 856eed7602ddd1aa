<!-- @component The wizard's step that asks for an optional webhook relay. -->
<script lang="ts">
  import Callout from '../components/Callout.svelte';
  import RelayField from '../components/RelayField.svelte';
  import type { StepProps } from './answers.svelte';
  import Step from './Step.svelte';

  let { answers, ...navigation }: StepProps = $props();
</script>

<Step
  title="Hear of reviews at once?"
  subtitle="Nightjar looks for reviews and mentions every minute. A relay makes that instant, with no open port on this machine."
  {...navigation}
>
  <div class="panel padded"><RelayField bind:value={answers.relay} /></div>
  <Callout
    tone="neutral"
    text={answers.relay.trim()
      ? 'The hook is created and tested when you finish. If that fails, polling stays on.'
      : 'Leave it empty to only poll. You can pair later, in Settings.'}
  />
</Step>
