<!-- @component One thing that was detected, in a line or two. Its children change it. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  import Button from '../components/Button.svelte';
  import Sentence from '../components/Sentence.svelte';
  import { onReveal } from '../lib/reveal';

  interface Props {
    name: string;
    summary: string;
    note?: string;
    /** Whether it starts unfolded, because something in it needs the user. */
    isOpen?: boolean;
    children: Snippet;
  }

  let { name, summary, note, isOpen = false, children }: Props = $props();
  // svelte-ignore state_referenced_locally
  let isShown = $state(isOpen);
</script>

<li class="row" {@attach onReveal(() => (isShown = true))}>
  <span class="name">{name}</span>
  <div class="grow">
    <p><Sentence text={summary} /></p>
    {#if note}<p class="muted small"><Sentence text={note} /></p>{/if}
  </div>
  <Button
    look="quiet"
    aria-label="Change {name.toLowerCase()}"
    aria-expanded={isShown}
    onclick={() => (isShown = !isShown)}
  >
    Change
  </Button>
  <div class="editor" hidden={!isShown}><div class="stack">{@render children()}</div></div>
</li>

<style>
  li {
    flex-wrap: wrap;
    align-items: baseline;
    padding: 8px 8px 8px 16px;
  }
  .name {
    flex: 0 0 84px;
    font-weight: 500;
  }
  .editor {
    flex: 0 0 100%;
    min-width: 0;
    padding: 0 8px 8px 0;
  }
</style>
