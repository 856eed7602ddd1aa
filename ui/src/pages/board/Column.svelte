<!-- @component One stage of the board, with a card for each task. -->
<script lang="ts">
  import { GitBranch, Link } from '@lucide/svelte';

  import type { BoardColumn, Card } from '../../api/types';
  import { capitalised } from '../../lib/format';
  import { plainSentence } from '../../lib/sentence';

  let { column, onopen }: { column: BoardColumn; onopen: (card: Card) => void } = $props();

  const hidden = $derived(column.total - column.tasks.length);
</script>

<section aria-label={capitalised(column.stage)}>
  <h2 class="inline">
    {capitalised(column.stage)}
    <span class="muted">{column.total || ''}</span>
  </h2>
  {#each column.tasks as card (card.key)}
    {const unmet = $derived(card.dependencies.filter(([, isMet]) => !isMet).map(([slug]) => slug))}
    <button class="panel row-stop" onclick={() => onopen(card)}>
      <span class="title">{card.title}</span>
      {#if card.rank || card.arc}
        <span class="inline small">
          {#if card.rank}<span class="muted figure">
              {card.rank === 1 ? 'Next' : `No. ${card.rank}`}
            </span>{/if}
          {#if card.arc}<span class="arc clip">{card.arc}</span>{/if}
        </span>
      {/if}
      {#if card.owner}<span class="muted small clip">{card.owner}</span>{/if}
      {#if card.place}
        <span class="fact muted small">
          <GitBranch size={12} aria-hidden="true" /><span class="clip">{card.place}</span>
        </span>
      {:else if unmet.length}
        <span class="fact muted small">
          <Link size={12} aria-hidden="true" /><span class="clip">after {unmet.join(', ')}</span>
        </span>
      {:else if !card.rank && card.reason}
        <span class="muted small clip">{capitalised(plainSentence(card.reason))}</span>
      {/if}
    </button>
  {/each}
  {#if hidden}<p class="muted small">And {hidden.toLocaleString()} more</p>{/if}
</section>

<style>
  section {
    display: flex;
    flex-direction: column;
    gap: 6px;
    min-height: 240px;
    padding: 6px;
    border-radius: var(--radius-large);
    background: var(--sunken);
  }
  h2,
  p {
    padding: 5px 6px;
  }
  h2 span {
    font-weight: 400;
  }
  button {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 4px;
    padding: 9px 10px;
    border-radius: var(--radius);
    text-align: start;
    cursor: pointer;
  }
  button:hover {
    border-color: var(--line-strong);
  }
  .title {
    font-weight: 500;
    overflow-wrap: anywhere;
  }
  .arc {
    padding: 0 7px;
    border-radius: 99px;
    background: var(--accent-wash);
    color: var(--accent);
  }
  .fact {
    display: grid;
    grid-template-columns: auto minmax(0, 1fr);
    align-items: center;
    gap: 5px;
  }
</style>
