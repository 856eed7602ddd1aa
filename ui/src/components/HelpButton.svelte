<!-- @component Opens the manual's entry about a message, without leaving the page. -->
<script lang="ts">
  import { LifeBuoy } from '@lucide/svelte';

  import { api } from '../api/routes';
  import type { HelpEntry, HelpTopic } from '../api/types';
  import { addressOf } from '../lib/manual';
  import Button from './Button.svelte';
  import Dialog from './Dialog.svelte';

  let { topic }: { topic: HelpTopic | null | undefined } = $props();
  let shown = $state.raw<[HelpEntry, typeof import('./Markdown.svelte')]>();

  async function show(wanted: HelpTopic): Promise<void> {
    // Markdown's library is large, so it is loaded only now.
    shown = await Promise.all([api.helpEntry(wanted), import('./Markdown.svelte')]);
  }
</script>

<svelte:window onhashchange={() => (shown = undefined)} />

{#if topic}
  <Button look="quiet" icon={LifeBuoy} onclick={() => show(topic)}>What to do</Button>
{/if}
{#if shown}
  {const [entry, { default: Markdown }] = $derived(shown)}
  <Dialog title={entry.title} isWide onclose={() => (shown = undefined)}>
    <Markdown text={entry.text} page={entry.page} />
    {#snippet buttons()}
      <Button href={addressOf(entry.page, entry.topic)}>Open in the manual</Button>
    {/snippet}
  </Dialog>
{/if}
