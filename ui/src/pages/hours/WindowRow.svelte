<!-- @component Edits the days and times of one time window. -->
<script lang="ts">
  import { X } from '@lucide/svelte';

  import type { WindowParts } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import FieldError from '../../components/FieldError.svelte';
  import { isSame } from '../../lib/settings.svelte';
  import { PendingInput, type Submit } from './pendingInput.svelte';
  import { DAYS, timeOfDay } from './week';

  interface Props {
    path: string;
    written: string;
    parts: WindowParts;
    onchange: Submit<string>;
    onremove: () => void;
  }

  let { path, written, parts, onchange, onremove }: Props = $props();

  const accepted = $derived({
    days: parts.days,
    from: timeOfDay(parts.minutes.start),
    to: timeOfDay(parts.minutes.end),
  });
  const pending = new PendingInput<typeof accepted>(
    () => path,
    (window, answered) => onchange(textOf(window), answered),
  );
  const shown = $derived(pending.value ?? accepted);

  function textOf(window: typeof accepted): string {
    if (isSame(window, accepted)) return written;
    const { days, from, to } = window;
    const newNames = days.length < DAYS.length ? days.map((day) => DAYS[day]).join() : '';
    const names = isSame(days, accepted.days) ? written.replace(/\s*\d.*/, '') : newNames;
    // A bare hour is what people type.
    const times = [from, to].map((time) => time.trim().replace(/^\d\d?$/, '$&:00'));
    return `${names} ${times.join('-')}`.trim();
  }

  function toggle(day: number): void {
    const days = [...DAYS.keys()].filter((it) => shown.days.includes(it) !== (it === day));
    if (!days.length) return;
    pending.type({ ...shown, days });
    pending.finish();
  }
</script>

{#snippet time(label: string, end: 'from' | 'to')}
  <input
    class="figure"
    aria-label={label}
    bind:value={() => shown[end], (text) => pending.type({ ...shown, [end]: text })}
    onblur={pending.finish}
    onkeydown={(event) => event.key === 'Enter' && pending.finish()}
  />
{/snippet}

<li class="row wrap">
  <div class="grow inline days" role="group" aria-label="Days on which it starts">
    {#each DAYS as name, day (name)}
      <button aria-pressed={shown.days.includes(day)} onclick={() => toggle(day)}>{name}</button>
    {/each}
  </div>
  {@render time('From', 'from')}
  <span class="muted">to</span>
  {@render time('To', 'to')}
  <Button look="quiet" icon={X} aria-label="Remove this window" onclick={async () => onremove()} />
  <FieldError error={pending.refusal} />
</li>

<style>
  li {
    row-gap: 4px;
  }
  li > :global(.field-error) {
    text-align: end;
  }
  .days {
    gap: 3px;
    min-width: 300px;
  }
  button {
    width: 40px;
    height: 26px;
    padding: 0;
    border: 0;
    border-radius: var(--radius);
    background: var(--sunken);
    color: var(--muted);
    font-size: 12px;
    cursor: pointer;
  }
  button[aria-pressed='true'] {
    background: var(--accent-solid);
    color: #fff;
  }
  .row input {
    width: 68px;
    text-align: center;
  }
</style>
