<!-- @component Shows the current toast, and closes an error once its cause has gone. -->
<script lang="ts">
  import { X } from '@lucide/svelte';
  import { untrack } from 'svelte';

  import { live } from '../api/live.svelte';
  import Button from '../components/Button.svelte';
  import Callout from '../components/Callout.svelte';
  import { toast } from '../lib/toast.svelte';

  // A request fails because the worker is away, paused or stopped. Once that is over, the failure
  // is no longer true.
  const closeFailure = (): unknown => untrack(() => toast.current?.tone === 'bad' && toast.close());
  const isStopped = $derived(Boolean(live.overview?.paused || live.overview?.refusal));
  $effect(() => {
    if (!isStopped) closeFailure();
  });
  $effect(() => {
    if (live.reconnections) closeFailure();
  });
</script>

<div role="status">
  {#if toast.current}
    {const { text, tone, undo } = $derived(toast.current)}
    <Callout {text} {tone}>
      {#key undo}
        {#if undo}<Button onclick={() => undo().then(toast.close)}>Undo</Button>{/if}
      {/key}
      <Button look="quiet" icon={X} aria-label="Close" onclick={toast.close} />
    </Callout>
  {/if}
</div>

<style>
  div {
    position: fixed;
    top: 8px;
    left: 50%;
    z-index: 3;
    translate: -50%;
    max-width: 460px;
    border-radius: var(--radius-large);
    box-shadow: var(--shadow);
  }
</style>
