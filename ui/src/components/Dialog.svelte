<!-- @component A modal dialog, open for as long as it is mounted. Its `buttons` follow Close. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  import Button from './Button.svelte';

  interface Props {
    title: string;
    closeLabel?: string;
    isWide?: boolean;
    onclose: () => void;
    buttons?: Snippet;
    children: Snippet;
  }

  let { title, closeLabel = 'Close', isWide = false, onclose, buttons, children }: Props = $props();
  let dialog = $state<HTMLDialogElement>();
  $effect(() => {
    dialog?.showModal();
    // With no field in it, the focus goes to a button at its end, and would scroll it there.
    dialog?.scrollTo(0, 0);
  });
</script>

<dialog class={['panel', { wide: isWide }]} aria-label={title} bind:this={dialog} {onclose}>
  <div class="stack">
    <h2>{title}</h2>
    {@render children()}
    <div class="inline buttons">
      <Button onclick={() => dialog?.close()}>{closeLabel}</Button>
      {@render buttons?.()}
    </div>
  </div>
</dialog>

<style>
  dialog {
    width: 460px;
    margin: 18vh auto auto;
    padding: 20px;
    color: inherit;
    box-shadow: var(--shadow);
  }
  .wide {
    width: 640px;
    max-height: 86vh;
    margin-top: 8vh;
  }

  dialog::backdrop {
    background: rgb(10 10 20 / 45%);
  }
  h2 {
    font-size: 15px;
  }
  .buttons {
    justify-content: end;
    margin-top: 6px;
  }
</style>
