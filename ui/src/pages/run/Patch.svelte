<!-- @component Loads and shows the diff of one file. -->
<script lang="ts">
  import Loaded from '../../components/Loaded.svelte';
  import { Resource } from '../../lib/resource.svelte';
  import type { Tone } from '../../lib/tones';

  let { load }: { load: () => Promise<string[] | null> } = $props();
  const patch = new Resource(() => load());
  const TONES: Record<string, Tone> = { '+': 'good', '-': 'bad', '@': 'neutral', '\\': 'neutral' };
</script>

<Loaded from={patch}>
  {#snippet children(lines)}
    {#if lines?.length}
      <div>
        {#each lines as line, index (index)}<pre
            data-tone={TONES[line.charAt(0)]}>{line}</pre>{/each}
      </div>
    {:else}
      <p class="row muted small">
        {lines ? 'No line is changed.' : 'This change is binary, or too long to show.'}
      </p>
    {/if}
  {/snippet}
</Loaded>

<style>
  pre {
    padding: 0 16px;
    background: var(--wash);
    color: var(--tone);
    white-space: pre-wrap;
    tab-size: 4;
  }
</style>
