<!--
  @component
  What is shown while the page is connecting, cannot reach the worker, or is signed out.
-->
<script lang="ts">
  import { live } from '../api/live.svelte';
  import Logo from '../components/Logo.svelte';
  import Sentence from '../components/Sentence.svelte';

  const MESSAGES = {
    opening: ['Nightjar', ''],
    open: ['Nightjar', ''],
    lost: [
      'The worker does not answer',
      'Start the app or `nightjar worker`. This page keeps trying.',
    ],
    signedOut: [
      'This page is not signed in',
      'Choose Open dashboard in the tray, or run `nightjar dashboard`.',
    ],
  };
  const [title, text = ''] = $derived(MESSAGES[live.connection]);
</script>

<main>
  <Logo size={56} />
  <h1>{title}</h1>
  <p class="muted"><Sentence {text} /></p>
</main>

<style>
  main {
    display: grid;
    flex: 1;
    place-content: center;
    justify-items: center;
    gap: 10px;
  }
</style>
