<!-- @component A search box for choosing the schedule's time zone. -->
<script lang="ts">
  import FieldError from '../../components/FieldError.svelte';
  import { PendingInput, type Submit } from './pendingInput.svelte';

  interface Props {
    /** Blank follows the machine. */
    zone: string;
    zones: string[];
    machineZone: string;
    onchoose: Submit<string>;
  }

  let { zone, zones, machineZone, onchoose }: Props = $props();

  const nameOf = (id: string): string =>
    (id || `This machine’s (${machineZone})`).replaceAll('_', ' ');
  const normalised = (text: string): string =>
    text
      .normalize('NFD')
      .replace(/[\p{M}\s_]/gu, '')
      .toLowerCase();

  const all = $derived(['', ...zones]);
  const matching = (text: string): string[] =>
    all.filter((id) => normalised(nameOf(id)).includes(normalised(text)));

  /** The zone that a text can only mean. The worker knows some that the list leaves out. */
  function zoneFor(text: string): string {
    const isNamed = (id: string): boolean =>
      [nameOf(id), id, id.replace(/.*\//, '')].some(
        (name) => normalised(name) === normalised(text),
      );
    const found = matching(text);
    return all.find(isNamed) ?? (found.length === 1 ? found[0] : undefined) ?? text;
  }

  const pending = new PendingInput<string>(
    () => 'worker.schedule.timezone',
    (text, answered) => {
      isOpen = false;
      onchoose(zoneFor(text), answered);
    },
  );
  let isOpen = $state(false);
  let highlighted = $state(0);
  const matches = $derived(isOpen ? matching(pending.value ?? '') : []);

  $effect(() =>
    document.getElementById(`zone-${highlighted}`)?.scrollIntoView({ block: 'nearest' }),
  );

  function open(): void {
    [isOpen, highlighted] = [true, 0];
  }

  function search(text: string): void {
    if (text.trim()) pending.type(text);
    else pending.drop();
    open();
  }

  function choose(id: string | undefined): void {
    if (id !== undefined) pending.type(nameOf(id));
    leave();
  }

  function leave(): void {
    isOpen = false;
    pending.finish();
  }

  function cancel(): void {
    pending.drop();
    leave();
  }

  function onkeydown(event: KeyboardEvent): void {
    if (event.key === 'ArrowDown' && !isOpen) open();
    else if (event.key === 'ArrowDown') highlighted = Math.min(matches.length - 1, highlighted + 1);
    else if (event.key === 'ArrowUp') highlighted = Math.max(0, highlighted - 1);
    else if (event.key === 'Enter') choose(matches[highlighted]);
    else if (event.key === 'Escape') cancel();
    else return;
    event.preventDefault();
  }
</script>

<div class="picker">
  <input
    role="combobox"
    aria-label="Time zone"
    aria-autocomplete="list"
    aria-controls="zones"
    aria-expanded={matches.length > 0}
    aria-activedescendant={matches.length ? `zone-${highlighted}` : undefined}
    placeholder="Search for a city"
    spellcheck="false"
    value={pending.value ?? (isOpen ? '' : nameOf(zone))}
    onfocus={open}
    onclick={open}
    oninput={(event) => search(event.currentTarget.value)}
    onblur={leave}
    {onkeydown}
  />
  <div
    id="zones"
    class="panel list"
    role="listbox"
    aria-label="Time zones"
    tabindex="-1"
    hidden={!matches.length}
    onmousedown={(event) => event.preventDefault()}
  >
    {#each matches as id, index (id)}
      <div
        id="zone-{index}"
        class="option"
        role="option"
        tabindex="-1"
        aria-selected={index === highlighted}
        onmouseup={() => choose(id)}
      >
        {nameOf(id)}
      </div>
    {/each}
  </div>
  {#if isOpen && !matches.length}<p class="panel list option muted" role="status">
      None matches. Try a large city near you.
    </p>{/if}
  <FieldError error={pending.refusal} />
</div>

<style>
  .picker {
    position: relative;
    width: 250px;
  }
  .list {
    position: absolute;
    z-index: 2;
    top: 36px;
    width: 100%;
    max-height: 240px;
    padding: 4px;
    overflow-y: auto;
    box-shadow: var(--shadow);
  }
  .option {
    padding: 5px 8px;
    border-radius: var(--radius);
    cursor: pointer;
  }
  [role='option']:hover,
  [aria-selected='true'] {
    background: var(--accent-wash);
  }
</style>
