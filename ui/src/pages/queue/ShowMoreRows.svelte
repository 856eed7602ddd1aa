<!-- @component The first rows of a list that may have thousands, and a button that shows more. -->
<script lang="ts" generics="Item">
  import type { Snippet } from 'svelte';

  import Button from '../../components/Button.svelte';

  interface Props {
    items: Item[];
    /** A row stays with the item of its key, so that a button never comes to mean another one. */
    keyOf: (item: Item) => string | number;
    row: Snippet<[Item, number]>;
  }

  let { items, keyOf, row }: Props = $props();

  const BATCH = 50;
  let shown = $state(BATCH);
  const rows = $derived.by(() => {
    const keys = items.slice(0, shown).map(keyOf);
    // Two files of a backlog may have the same slug.
    const unique = keys.map((key, index) => (keys.indexOf(key) < index ? `${key} ${index}` : key));
    return items.slice(0, shown).map((item, index) => ({ item, key: unique[index] }));
  });
</script>

{#each rows as { item, key }, index (key)}{@render row(item, index)}{/each}
{#if items.length > shown}
  <li class="row">
    <p class="grow muted small">And {(items.length - shown).toLocaleString()} more</p>
    <Button look="quiet" onclick={() => (shown += 4 * BATCH)}>Show more</Button>
  </li>
{/if}
