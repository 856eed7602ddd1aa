<!-- @component Handles the keyboard shortcuts, and lists them in a dialog. -->
<script lang="ts">
  import { Keyboard } from '@lucide/svelte';
  import { isTauri } from '@tauri-apps/api/core';

  import Button from '../components/Button.svelte';
  import Dialog from '../components/Dialog.svelte';
  import { router } from '../lib/router.svelte';
  import { PAGES } from './navigation';

  const SHORTCUTS = [
    ...PAGES.map((page) => ({
      description: `Go to ${page.name}`,
      keys: ['G', page.key.toUpperCase()],
    })),
    { description: 'Next and previous row', keys: ['J', 'K'] },
    { description: 'Go back', keys: ['Alt ←'] },
    { description: 'Search the history', keys: ['/'] },
    { description: 'Save changes', keys: ['Ctrl S'] },
    { description: 'Show this list', keys: ['?'] },
  ];
  let isShown = $state(false);
  let previousKey = '';

  function onkeydown(event: KeyboardEvent): void {
    const isTyping =
      event.target instanceof Element && event.target.closest('input, textarea, select, dialog');
    // A browser does this by itself.
    if (!isTyping && isTauri() && event.altKey && event.key === 'ArrowLeft') history.back();
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    const page = previousKey === 'g' && PAGES.find(({ key }) => key === event.key);
    previousKey = event.key;
    if (page) router.go(page.path);
    else if (event.key === '?') isShown = true;
    else if (event.key === 'j' || event.key === 'k') moveByRow(event.key === 'j' ? 1 : -1);
    else if (event.key === '/') search();
    else return;
    event.preventDefault();
  }

  function moveByRow(step: number): void {
    const rows = [...document.querySelectorAll<HTMLElement>('.row-link, .row-stop')];
    const hasFocus = (row: Element): boolean =>
      (row.closest('.row') ?? row).contains(document.activeElement);
    rows[rows.findIndex(hasFocus) + step]?.focus();
  }

  function search(): void {
    if (router.path !== '/runs') router.go('/runs');
    requestAnimationFrame(() => document.querySelector<HTMLElement>('input[type=search]')?.focus());
  }
</script>

<svelte:window {onkeydown} />

<Button look="quiet" icon={Keyboard} onclick={() => (isShown = true)}>Shortcuts</Button>
{#if isShown}
  <Dialog title="Keyboard shortcuts" onclose={() => (isShown = false)}>
    {#each SHORTCUTS as { description, keys } (description)}
      <p class="inline">
        <span class="grow">{description}</span>{#each keys as key (key)}<kbd>{key}</kbd>{/each}
      </p>
    {/each}
  </Dialog>
{/if}
