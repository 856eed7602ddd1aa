<!-- @component What a result's merge waits for, or why it has stopped. -->
<script lang="ts">
  import { LoaderCircle } from '@lucide/svelte';

  import type { Merge, MergeWait } from '../../api/types';
  import Sentence from '../../components/Sentence.svelte';

  let { merge }: { merge: Merge | null } = $props();

  const WAITS: Record<MergeWait, string> = {
    turn: 'It is in line to be merged.',
    round: 'It is merged when the round that is at work on it has ended.',
    checksToStart: 'It is merged when its checks have started and passed.',
    checks: 'It is merged when its checks have passed.',
    forge: 'It is being merged.',
  };
</script>

{#if merge?.state === 'waiting'}
  <p class="inline small toned" data-tone="accent" role="status">
    <LoaderCircle size={14} class="spin" aria-hidden="true" />{WAITS[merge.wait]}
  </p>
{:else if merge?.state === 'stopped'}
  <p class="small toned" data-tone="bad" role="alert">
    <strong>Not merged.</strong>
    <Sentence text={merge.reason} />
  </p>
{:else if merge?.state === 'skipped'}
  <p class="small muted">It was left out, because the merging stopped before it.</p>
{:else if merge}
  <p class="small muted">It is merged into the pull request below it, and lands with that.</p>
{/if}
