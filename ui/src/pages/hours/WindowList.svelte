<!-- @component Edits the list of working or of blocked time windows, to the minute. -->
<script lang="ts">
  import { Plus } from '@lucide/svelte';

  import type { WindowParts } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Section from '../../components/Section.svelte';
  import WindowRow from './WindowRow.svelte';

  interface Props {
    title: string;
    ifNone: string;
    /** What Add begins with. */
    suggestion: string;
    path: string;
    written: string[];
    windows: WindowParts[];
    /** The list may have changed again by the time that `alter` gets it. */
    onchange: (alter: (list: string[]) => string[], answered?: (refusal?: string) => void) => void;
  }

  let { title, ifNone, suggestion, path, written, windows, onchange }: Props = $props();

  function remove(index: number): void {
    const { length } = written;
    // A second click that comes before the answer must not take the next row too.
    onchange((list) => (list.length === length ? list.toSpliced(index, 1) : list));
  }
</script>

<Section {title}>
  {#snippet aside()}
    <Button look="quiet" icon={Plus} onclick={() => onchange((list) => [...list, suggestion])}>
      Add
    </Button>
  {/snippet}
  <ul class="panel">
    {#each windows as parts, index (index)}
      <WindowRow
        path="{path}.{index}"
        written={written[index] ?? ''}
        {parts}
        onchange={(text, answered) =>
          onchange((list) => list.map((old, at) => (at === index ? text : old)), answered)}
        onremove={() => remove(index)}
      />
    {:else}
      <li class="row muted">{ifNone}</li>
    {/each}
  </ul>
</Section>
