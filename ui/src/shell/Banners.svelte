<!--
  @component
  The banners across the top of the window: a lost connection, the demo, a missing tray.
-->
<script lang="ts">
  import { live } from '../api/live.svelte';
  import { api } from '../api/routes';
  import { session } from '../api/session.svelte';
  import Button from '../components/Button.svelte';
  import Callout from '../components/Callout.svelte';
  import { router } from '../lib/router.svelte';

  let { trayProblem }: { trayProblem?: string } = $props();

  const TRAY_PROBLEMS: Record<string, string> = {
    'no-host': 'No tray was found on this desktop. On GNOME, the AppIndicator extension adds one.',
    'no-library': 'There is no tray icon, because `libayatana-appindicator3` is not installed.',
  };
  const trayMessage = $derived(TRAY_PROBLEMS[trayProblem ?? '']);
  const isWorking = $derived(Boolean(live.overview?.running.length));

  async function leaveDemo(): Promise<void> {
    router.replace('/');
    session.setDemo(false);
    await api.stopDemo();
  }
</script>

<aside aria-label="Notices">
  {#if live.connection === 'lost'}
    <Callout
      tone="bad"
      text="The worker does not answer, so this page is out of date. It keeps trying."
    />
  {/if}
  {#if session.isDemo}
    <Callout
      tone="accent"
      text="This is the demo: a throwaway repository, and a stand-in agent that calls no model."
    >
      <Button onclick={leaveDemo}>Leave the demo</Button>
    </Callout>
  {/if}
  {#if trayMessage}
    <Callout
      tone="warn"
      text="{trayMessage} Work goes on when you close this window; start Nightjar again to get it back."
    >
      <Button onclick={() => api.askApp({ quit: 'afterRunningWork' })}>
        {isWorking ? 'Finish the run, then quit' : 'Quit Nightjar'}
      </Button>
    </Callout>
  {/if}
</aside>

<style>
  aside {
    --callout-radius: 0;
  }
</style>
