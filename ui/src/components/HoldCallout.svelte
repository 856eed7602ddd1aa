<!-- @component Says why no work starts in a repository. -->
<script lang="ts">
  import type { Hold } from '../api/types';
  import Button from './Button.svelte';
  import Callout from './Callout.svelte';
  import HelpButton from './HelpButton.svelte';

  let { hold }: { hold: Hold } = $props();
  const text = $derived(`\`${hold.repo}\` is held: ${hold.reason}`);
</script>

<Callout tone={hold.cause === 'noBacklog' ? 'warn' : 'bad'} {text}>
  <HelpButton topic={hold.help} />
  {#if hold.cause === 'token'}<Button href="#/settings">Open Settings</Button>{/if}
</Callout>
