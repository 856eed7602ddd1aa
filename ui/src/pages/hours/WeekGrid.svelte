<!--
  @component
  The week as a grid of half hours, on which working hours are painted by pointer or keyboard.
-->
<script lang="ts">
  import type { HoursPreview, Stroke } from '../../api/types';
  import {
    DAYS,
    DAY_MINUTES,
    SLOTS,
    SLOT_MINUTES,
    describeStroke,
    inGrid,
    isOpen,
    onDay,
    strokeBetween,
    timeOfDay,
    type Cell,
    type Span,
  } from './week';

  let { week, onpaint }: { week: HoursPreview; onpaint: (stroke: Stroke) => void } = $props();

  const ARROWS: Record<string, [number, number]> = {
    ArrowUp: [-1, 0],
    ArrowDown: [1, 0],
    ArrowLeft: [0, -1],
    ArrowRight: [0, 1],
    Home: [0, -SLOTS],
    End: [0, SLOTS],
  };

  // The selection runs from the anchor to the cursor.
  let anchor = $state.raw<Cell>({ day: 0, slot: 0 });
  let cursor = $state.raw<Cell>({ day: 0, slot: 0 });
  let isDragging = $state(false);
  let grid = $state<HTMLElement>();

  const stroke = $derived(strokeBetween(week.openSpans, anchor, cursor));

  function under({ clientX, clientY }: PointerEvent): Cell {
    const { left, top, width, height } = grid?.getBoundingClientRect() ?? new DOMRect();
    return inGrid(((clientY - top) / height) * DAYS.length, ((clientX - left) / width) * SLOTS);
  }

  function onpointerdown(event: PointerEvent): void {
    if (event.button !== 0) return;
    grid?.setPointerCapture(event.pointerId);
    anchor = cursor = under(event);
    isDragging = true;
  }

  function paint(): void {
    onpaint(stroke);
    [anchor, isDragging] = [cursor, false];
  }

  function onkeydown(event: KeyboardEvent): void {
    const arrow = ARROWS[event.key];
    if (arrow) cursor = inGrid(cursor.day + arrow[0], cursor.slot + arrow[1]);
    else if (event.key === ' ' || event.key === 'Enter') paint();
    else if (event.key === 'Escape') isDragging = false;
    else return;
    if (!event.shiftKey) anchor = cursor;
    event.preventDefault();
  }

  const percent = (minutes: number): string => `${(minutes / DAY_MINUTES) * 100}%`;
</script>

{#snippet bars(kind: string, spans: Span[])}
  {#each spans as { start, end } (start)}<i
      class={kind}
      style:left={percent(start)}
      style:width={percent(end - start)}
    ></i>{/each}
{/snippet}

<div class={['week', { dragging: isDragging }]}>
  <div class="scale muted small figure" aria-hidden="true">
    {#each { length: 8 }, part}<span>{timeOfDay(part * 180)}</span>{/each}
  </div>
  <div class="days muted small" aria-hidden="true">
    {#each DAYS as name (name)}<span>{name}</span>{/each}
  </div>
  <div
    class="grid"
    role="grid"
    tabindex="0"
    aria-label="Working hours"
    aria-multiselectable="true"
    aria-activedescendant="cell-{cursor.day}-{cursor.slot}"
    aria-describedby="grid-help"
    bind:this={grid}
    {onkeydown}
    {onpointerdown}
    onpointermove={(event) => isDragging && (cursor = under(event))}
    onpointerup={() => isDragging && paint()}
    onpointercancel={() => (isDragging = false)}
  >
    {#each DAYS as name, day (name)}
      <div class="day" role="row">
        <span aria-hidden="true">
          {@render bars('open', onDay(week.openSpans, day))}
          {@render bars('blocked', onDay(week.blockedSpans, day))}
          {@render bars(
            stroke.open ? 'stroke adds' : 'stroke',
            stroke.days.start <= day && day < stroke.days.end ? [stroke.minutes] : [],
          )}
          {@render bars('now', onDay([{ start: week.now, end: week.now + 1 }], day))}
        </span>
        {#each { length: SLOTS }, slot}
          <div
            id="cell-{day}-{slot}"
            role="gridcell"
            aria-label="{name} {timeOfDay(slot * SLOT_MINUTES)}"
            aria-selected={isOpen(week.openSpans, { day, slot })}
          ></div>
        {/each}
      </div>
    {/each}
  </div>
  <p class="inline wrap legend muted small">
    <span class="grow help" id="grid-help">
      Drag to paint or erase. Or use the arrows, Shift to select, and Space.
    </span>
    <strong class="grow plan">{describeStroke(stroke)}</strong>
    <b class="open"></b>Working <b class="blocked"></b>Blocked <b class="now"></b>Now
  </p>
</div>

<style>
  .week {
    display: grid;
    grid-template-columns: 38px 1fr;
    user-select: none;
    -webkit-user-select: none;
  }
  .scale {
    display: grid;
    grid-column: 2;
    grid-template-columns: repeat(8, 1fr);
    margin-bottom: 4px;
  }
  .days {
    display: grid;
    grid-column: 1;
    align-items: center;
  }
  .grid {
    display: grid;
    gap: 4px;
    border-radius: 4px;
    outline-offset: 3px;
    cursor: crosshair;
    touch-action: none;
  }
  .day {
    position: relative;
    display: flex;
    height: 26px;
    border-radius: 4px;
    background: var(--sunken);
  }
  [role='gridcell'] {
    position: relative;
    flex: 1;
  }
  [role='gridcell']:nth-of-type(2n):not(:last-child) {
    border-right: 1px solid color-mix(in srgb, var(--surface) 40%, transparent);
  }
  [role='gridcell']:nth-of-type(6n):not(:last-child) {
    border-right-color: var(--surface);
  }
  [role='gridcell']:hover {
    background: color-mix(in srgb, var(--text) 14%, transparent);
  }
  i {
    position: absolute;
    inset-block: 0;
    border-radius: 4px;
    pointer-events: none;
  }
  .open {
    background: var(--accent-solid);
  }
  .blocked {
    background: repeating-linear-gradient(135deg, var(--line-strong) 0 2px, var(--sunken) 2px 5px);
  }
  .now {
    z-index: 1;
    inset-block: -3px;
    min-width: 3px;
    background: var(--bad);
  }
  .stroke {
    z-index: 1;
    display: none;
    outline: 2px solid var(--text);
  }
  .dragging .stroke {
    background: var(--sunken);
  }
  .dragging .adds {
    background: color-mix(in srgb, var(--accent-solid) 60%, transparent);
  }
  .legend {
    grid-column: 2;
    gap: 6px;
    margin-top: 12px;
  }
  b {
    width: 12px;
    height: 12px;
    margin-left: 8px;
    border-radius: 3px;
  }
  b.now {
    width: 3px;
  }
  .plan {
    display: none;
    color: var(--text);
  }
  :is(.dragging, .week:has(:focus-visible)) :is(.stroke, .plan) {
    display: block;
  }
  :is(.dragging, .week:has(:focus-visible)) .help {
    display: none;
  }
</style>
