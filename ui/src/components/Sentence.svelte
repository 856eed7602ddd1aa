<!-- @component One of the worker's messages, with its code set apart and its addresses as links. -->
<script lang="ts">
  import { parseSentence } from '../lib/sentence';

  let { text }: { text: string } = $props();
</script>

<!-- prettier-ignore -->
{#each parseSentence(text) as piece, index (index)}{#if piece.kind === 'code'}<code>{piece.text}</code>{:else if piece.kind === 'page'}<a href={piece.href}>{piece.text}</a>{:else if piece.kind === 'address'}<a href={piece.href} target="_blank" rel="noreferrer">{piece.text}</a>{:else}{piece.text}{/if}{/each}

<style>
  /* Above the link that covers a whole row. */
  a {
    position: relative;
  }
</style>
