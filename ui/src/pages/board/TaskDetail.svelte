<!-- @component The dialog that shows a backlog task in full. -->
<script lang="ts">
  import { Zap } from '@lucide/svelte';

  import { api } from '../../api/routes';
  import type { Card } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Callout from '../../components/Callout.svelte';
  import Dialog from '../../components/Dialog.svelte';
  import Section from '../../components/Section.svelte';
  import Sentence from '../../components/Sentence.svelte';
  import ToneIcon from '../../components/ToneIcon.svelte';
  import { dateAndClock } from '../../lib/format';
  import { followRequest } from '../../lib/requests.svelte';
  import { Resource } from '../../lib/resource.svelte';

  let { repo, card, onclose }: { repo: string; card: Card; onclose: () => void } = $props();

  const whole = new Resource(async () => {
    const board = card.isCut ? await api.board(repo, { key: card.key }) : null;
    return board?.columns.flatMap(({ tasks }) => tasks)[0]?.description;
  });

  async function run(): Promise<void> {
    followRequest(await api.runNow({ repo, key: card.key }));
    onclose();
  }
</script>

<Dialog title={card.title} isWide {onclose}>
  <p class="muted small">
    {[card.path, card.place, card.arc && `arc ${card.arc}`].filter(Boolean).join(' · ')}
  </p>
  {#if card.reason}<p>
      <Sentence text={card.rank ? `Number ${card.rank}: ${card.reason}` : card.reason} />
    </p>{/if}
  {#if whole.failure}<Callout
      tone="bad"
      text="The rest of this task cannot be read: {whole.failure.message}"
    />{/if}
  {#if card.description}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
    <pre role="region" aria-label="Description" tabindex="0">{whole.value ?? card.description}</pre>
  {/if}
  {#if card.dependencies.length}
    <Section title="Depends on">
      {#each card.dependencies as [slug, isMet], index (index)}
        <p class="inline">
          <ToneIcon tone={isMet ? 'good' : 'warn'} label={isMet ? 'Done' : 'Not done'} />{slug}
        </p>
      {/each}
    </Section>
  {/if}
  {#if card.log.length}
    <Section title="Log">
      <dl class="small">
        {#each card.log as [at, words], index (index)}
          <dt class="muted figure">{dateAndClock(at)}</dt>
          <dd>{words}</dd>
        {/each}
      </dl>
    </Section>
  {/if}
  {#snippet buttons()}
    {#if card.rank}<Button look="primary" icon={Zap} onclick={run}>Run it now</Button>{/if}
  {/snippet}
</Dialog>

<style>
  pre {
    max-height: 45vh;
    padding: 10px 12px;
    border-radius: var(--radius);
    background: var(--sunken);
    white-space: pre-wrap;
    overflow-y: auto;
  }
  dl {
    display: grid;
    grid-template-columns: auto 1fr;
    gap: 4px 14px;
    overflow-wrap: anywhere;
  }
</style>
