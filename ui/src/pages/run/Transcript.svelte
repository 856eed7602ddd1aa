<!-- @component A run's transcript, which follows new entries as they arrive. -->
<script lang="ts">
  import { tick, untrack } from 'svelte';

  import { live } from '../../api/live.svelte';
  import type { EventKind, RunId } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Callout from '../../components/Callout.svelte';
  import Section from '../../components/Section.svelte';
  import { exactClock, viewersZone } from '../../lib/format';
  import { TranscriptReader } from './transcript.svelte';

  let { id }: { id: RunId } = $props();

  const MARKS: Record<EventKind, string> = {
    note: '●',
    message: '»',
    tool: '$',
    output: '',
    warning: '!',
  };
  let box = $state<HTMLElement>();
  const isAtEnd = (): boolean => !box || box.scrollHeight - box.scrollTop - box.clientHeight < 40;
  const reader = $derived(new TranscriptReader(id, isAtEnd));
  const zone = $derived(viewersZone(Date.now()));

  /** Leaves what was the first entry in the middle, with the earlier ones above it. */
  async function showEarlier(): Promise<void> {
    const first = box?.querySelector<HTMLElement>('.entry');
    await reader.readEarlier();
    await tick();
    if (box && first) box.scrollTop = first.offsetTop - box.clientHeight / 2;
  }

  $effect(() => {
    void [reader, live.activity.get(id), live.revision];
    untrack(() => void reader.catchUp());
  });

  // It follows the end only for a reader who is already there.
  $effect.pre(() => {
    void reader.pages;
    if (isAtEnd()) void tick().then(() => box?.scrollTo(0, box.scrollHeight));
  });
</script>

<Section title="Transcript">
  {#snippet aside()}{#if zone}<span class="muted small">Times in {zone}</span>{/if}{/snippet}
  {#if reader.reading.failure}<Callout tone="bad" text={reader.reading.failure.message} />{/if}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
  <div
    class="panel"
    role="log"
    aria-label="Transcript"
    aria-live="off"
    tabindex="0"
    bind:this={box}
    onscroll={() => reader.resumeIfBehind()}
  >
    {#if reader.pages?.[0]?.start}
      <Button look="quiet" onclick={showEarlier}>Show earlier entries</Button>
    {/if}
    {#each reader.pages ?? [] as page (page)}
      {#each page.entries as entry (entry)}
        <div class="entry {entry.kind}">
          <time class="muted figure" datetime={entry.at}>{exactClock(Date.parse(entry.at))}</time>
          <span class="mark" aria-hidden="true">{MARKS[entry.kind]}</span>
          <p class="grow">{entry.text}</p>
        </div>
      {/each}
    {:else}
      <p class="entry muted">Loading…</p>
    {/each}
  </div>
</Section>

<style>
  .panel {
    position: relative;
    max-height: 60vh;
    padding: 10px 0;
    overflow-y: auto;
  }
  .entry {
    display: flex;
    align-items: baseline;
    gap: 10px;
    padding: 2px 16px;
  }
  time {
    font-size: 12px;
  }
  .mark {
    flex: 0 0 10px;
    font: 11px var(--mono);
  }
  p {
    white-space: pre-wrap;
  }
  .tool p,
  .output p {
    font: 12px/1.6 var(--mono);
  }
  .note {
    font-weight: 500;
  }
  .note .mark,
  .tool {
    color: var(--accent);
  }
  .output {
    color: var(--muted);
  }
  .warning {
    color: var(--warn);
  }
</style>
