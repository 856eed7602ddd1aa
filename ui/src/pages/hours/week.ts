/** Calculates with the days and times of the week that the Hours page shows. */

import type { Stroke } from '../../api/types';

export const DAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];
export const DAY_MINUTES = 24 * 60;
export const SLOT_MINUTES = 30;
export const SLOTS = DAY_MINUTES / SLOT_MINUTES;

export interface Span {
  start: number;
  end: number;
}

/** One half hour of the grid. Monday is day 0. */
export interface Cell {
  day: number;
  slot: number;
}

/** An end at midnight is 24:00, and one beyond it is on the next day's clock. */
export function timeOfDay(minute: number): string {
  const onClock = minute > DAY_MINUTES ? minute - DAY_MINUTES : minute;
  return [Math.floor(onClock / 60), onClock % 60]
    .map((part) => String(part).padStart(2, '0'))
    .join(':');
}

/** The parts of the week's spans that fall on `day`, in that day's minutes. */
export function onDay(spans: Span[], day: number): Span[] {
  const within = (minute: number): number =>
    Math.min(DAY_MINUTES, Math.max(0, minute - day * DAY_MINUTES));
  return spans
    .map(({ start, end }) => ({ start: within(start), end: within(end) }))
    .filter(({ start, end }) => start < end);
}

/** The cell at a position, or the nearest one if the position is outside the grid. */
export function inGrid(day: number, slot: number): Cell {
  const clamp = (value: number, count: number): number =>
    Math.min(count - 1, Math.max(0, Math.floor(value)));
  return { day: clamp(day, DAYS.length), slot: clamp(slot, SLOTS) };
}

/** Whether the cell's first minute is a working minute. */
export function isOpen(openSpans: Span[], { day, slot }: Cell): boolean {
  const minute = day * DAY_MINUTES + slot * SLOT_MINUTES;
  return openSpans.some(({ start, end }) => start <= minute && minute < end);
}

/** The rectangle between two cells. It paints if `anchor` is quiet, and erases if it is working. */
export function strokeBetween(openSpans: Span[], anchor: Cell, cursor: Cell): Stroke {
  const between = (a: number, b: number, unit: number): Span => ({
    start: Math.min(a, b) * unit,
    end: (Math.max(a, b) + 1) * unit,
  });
  return {
    days: between(anchor.day, cursor.day, 1),
    minutes: between(anchor.slot, cursor.slot, SLOT_MINUTES),
    open: !isOpen(openSpans, anchor),
  };
}

/** What a stroke would do, such as "Work Mon–Fri, 09:00–17:00". */
export function describeStroke({ days, minutes, open }: Stroke): string {
  const names = [...new Set([DAYS[days.start], DAYS[days.end - 1]])].join('–');
  const times = `${timeOfDay(minutes.start)}–${timeOfDay(minutes.end)}`;
  return `${open ? 'Work' : 'Be quiet'} ${names}, ${times}`;
}
