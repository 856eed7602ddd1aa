<!-- @component The Pause button, and its menu of how long to pause for. -->
<script lang="ts">
  import { Pause } from '@lucide/svelte';

  import { api } from '../api/routes';
  import type { PauseEnd } from '../api/types';
  import Button from '../components/Button.svelte';

  const CHOICES: [PauseEnd, string][] = [
    ['anHour', 'For an hour'],
    ['tomorrow', 'Until tomorrow'],
    ['resumed', 'Until I resume'],
  ];
  let isOpen = $state(false);
  let menu = $state<HTMLElement>();

  function closeIfOutside({ target }: Event): void {
    if (!(target instanceof Node && menu?.contains(target))) isOpen = false;
  }

  function onkeydown(event: KeyboardEvent): void {
    if (!isOpen) return;
    const buttons = [...(menu?.querySelectorAll('button') ?? [])];
    const focused = buttons.findIndex((button) => button === document.activeElement);
    const next = { ArrowDown: focused + 1, ArrowUp: focused - 1, Escape: 0 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    buttons[next]?.focus();
    isOpen = event.key !== 'Escape';
  }
</script>

<svelte:window onpointerdown={closeIfOutside} onfocusin={closeIfOutside} {onkeydown} />

<div class="holder" bind:this={menu}>
  <Button icon={Pause} aria-expanded={isOpen} onclick={() => (isOpen = !isOpen)}>Pause</Button>
  {#if isOpen}
    <div class="panel">
      {#each CHOICES as [until, label] (until)}
        <Button look="quiet" onclick={() => api.pause({ until })}>
          <span class="grow">{label}</span>
        </Button>
      {/each}
    </div>
  {/if}
</div>

<style>
  .holder {
    position: relative;
    display: flex;
  }
  .panel {
    position: absolute;
    z-index: 2;
    top: 38px;
    right: 0;
    display: grid;
    width: 160px;
    padding: 4px;
    box-shadow: var(--shadow);
  }
  span {
    color: var(--text);
    text-align: left;
  }
</style>
