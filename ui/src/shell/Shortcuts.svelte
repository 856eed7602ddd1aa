<!-- @component Handles the keyboard shortcuts, and lists them in a dialog. -->
<script lang="ts">
  import { Keyboard } from '@lucide/svelte';
  import { isTauri } from '@tauri-apps/api/core';

  import Button from '../components/Button.svelte';
  import Dialog from '../components/Dialog.svelte';
  import { isTyping } from '../lib/keys';
  import { router } from '../lib/router.svelte';
  import { PAGES } from './navigation';

  const GROUPS: Record<string, [string, ...string[]][]> = {
    Anywhere: [
      ...PAGES.map((page): [string, ...string[]] => [
        `Go to ${page.name}`,
        'G',
        page.key.toUpperCase(),
      ]),
      ['Next and previous row', 'J', 'K'],
      ['Go back', 'Alt ←'],
      ['Search the history', '/'],
      ['Save changes', 'Ctrl S'],
      ['Show this list', '?'],
    ],
    'On the report': [
      ['Review the result', 'Enter'],
      ['Choose it, or all that are ready', 'X', 'A'],
      ['Merge it, or the chosen ones', 'M'],
      ['Mark it as reviewed', 'E'],
    ],
    'In a review': [
      ['Next and previous file', 'N', 'P'],
      ['Fold or unfold the file', 'F'],
      ['Comment on the line', 'C'],
      ['Ask for changes', 'A'],
      ['Merge', 'M'],
      ['Mark a draft ready', 'R'],
      ['Close the pull request', 'X'],
      ['Split or unified', 'S'],
      ['Since I last looked', 'L'],
      ['Show or hide the details', 'D'],
      ['Previous and next result', '[', ']'],
    ],
  };
  let isShown = $state(false);
  let previousKey = '';
  let last: { row: HTMLElement; place: number; visit: number } | undefined;

  function onkeydown(event: KeyboardEvent): void {
    // A browser does this by itself.
    if (!isTyping(event) && isTauri() && event.altKey && event.key === 'ArrowLeft') history.back();
    if (isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    const rows = [...document.querySelectorAll<HTMLElement>('.row-link, .row-stop')];
    const page = previousKey === 'g' && PAGES.find(({ key }) => key === event.key);
    previousKey = event.key;
    if (page) router.go(page.path);
    else if (event.key === '?') isShown = true;
    else if (rows.length && ['j', 'k'].includes(event.key))
      moveByRow(rows, event.key === 'j' ? 1 : -1);
    else if (event.key === '/') search();
    else return;
    event.preventDefault();
  }

  function moveByRow(rows: HTMLElement[], step: number): void {
    const hasFocus = (row: Element): boolean =>
      (row.closest('.row') ?? row).contains(document.activeElement);
    const current = rows.findIndex(hasFocus);
    // The row that had the focus has left, and the next one has taken its place.
    const hasLeft = current < 0 && last?.visit === router.visit && !last.row.isConnected;
    const place =
      last && hasLeft ? Math.min(last.place + Math.min(step, 0), rows.length - 1) : current + step;
    const row = rows[place];
    row?.focus();
    if (row) last = { row, place, visit: router.visit };
  }

  function search(): void {
    if (router.path !== '/runs') router.go('/runs');
    requestAnimationFrame(() => document.querySelector<HTMLElement>('input[type=search]')?.focus());
  }
</script>

<svelte:window {onkeydown} />

<Button look="quiet" icon={Keyboard} onclick={() => (isShown = true)}>Shortcuts</Button>
{#if isShown}
  <Dialog title="Keyboard shortcuts" isWide onclose={() => (isShown = false)}>
    <div class="groups">
      {#each Object.entries(GROUPS) as [name, shortcuts] (name)}
        <section>
          <h3>{name}</h3>
          {#each shortcuts as [description, ...keys] (description)}
            <p class="inline">
              <span class="grow">{description}</span>{#each keys as key (key)}<kbd>
                  {key}
                </kbd>{/each}
            </p>
          {/each}
        </section>
      {/each}
    </div>
  </Dialog>
{/if}

<style>
  .groups {
    columns: 2;
    column-gap: 32px;
  }
  section {
    break-inside: avoid;
  }
  h3 {
    padding-block: 6px 2px;
  }
  p {
    padding-block: 2px;
  }
</style>
