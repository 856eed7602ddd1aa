<!--
  @component
  Signs the page in, connects to the worker, and shows the set-up wizard or the main window.
-->
<script lang="ts">
  import { onMount, untrack } from 'svelte';

  import { live } from './api/live.svelte';
  import { api } from './api/routes';
  import { session } from './api/session.svelte';
  import { router } from './lib/router.svelte';
  import { settings } from './lib/settings.svelte';
  import CloseGuard from './shell/CloseGuard.svelte';
  import SignInScreen from './shell/SignInScreen.svelte';
  import Banners from './shell/Banners.svelte';
  import Shell from './shell/Shell.svelte';
  import Toast from './shell/Toast.svelte';
  import Wizard from './wizard/Wizard.svelte';

  let hasReadAddress = $state(false);
  let trayProblem = $state<string>();
  const needsSetup = $derived(
    live.overview?.problems.some((problem) => problem.kind === 'notSetUp'),
  );

  /** The app and `nightjar dashboard` both sign a page in with a code in its address. */
  async function readAddress(): Promise<void> {
    router.read();
    const { code, tray } = router.query;
    if (code) {
      trayProblem = tray;
      router.replace(router.path);
      // A spent code leaves the page as it was, which says so if it is signed out.
      await api.signIn(code).then((token) => session.signIn(token), console.warn);
    }
    hasReadAddress = true;
  }

  onMount(readAddress);

  $effect(() => {
    void session.isDemo;
    untrack(() => {
      live.reset();
      settings.discard();
      settings.saved = undefined;
    });
  });

  $effect(() => (hasReadAddress ? live.connect() : undefined));

  $effect(() => {
    if (needsSetup && untrack(() => router.path) === '/') router.replace('/setup');
  });
</script>

<svelte:window onhashchange={readAddress} />

<div class="app">
  {#if live.overview && live.connection !== 'signedOut'}
    <Banners {trayProblem} />
    {#if router.path === '/setup' && !session.isDemo}
      <Wizard isFirst={needsSetup ?? false} />
    {:else}
      <Shell overview={live.overview} />
    {/if}
  {:else}
    <SignInScreen />
  {/if}
</div>
<Toast />
{#if settings.isDirty}<CloseGuard />{/if}

<style>
  .app {
    display: flex;
    flex-direction: column;
    height: 100%;
  }
</style>
