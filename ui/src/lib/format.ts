/** Formats times, durations, costs and counts for display. */

import { createSubscriber } from 'svelte/reactivity';

import { live } from '../api/live.svelte';
import type { Run } from '../api/types';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

function ticking(interval: number): () => number {
  const subscribe = createSubscriber((update) => {
    const timer = setInterval(update, interval);
    return () => clearInterval(timer);
  });
  return () => (subscribe(), Date.now());
}

/** The time, as state. Neither ticks while nothing shows it. */
export const nowBySecond = ticking(1000);
export const nowByMinute = ticking(MINUTE / 2);

// Hours are set on a 24-hour clock, so times are shown on one.
const formatter = (options: Intl.DateTimeFormatOptions): ((at: number) => string) =>
  new Intl.DateTimeFormat('en-GB', options).format;
const TIME = { hour: '2-digit', minute: '2-digit' } as const;
const DATE = { day: 'numeric', month: 'short' } as const;
const thisYear = formatter({ ...DATE, ...TIME });
const otherYear = formatter({ ...DATE, ...TIME, year: 'numeric' });
const zoneName = new Intl.DateTimeFormat('en-GB', { timeZoneName: 'short' });

/** These two never name the zone. They are for a column or an axis, whose heading does. */
export const bareClock = formatter(TIME);
export const exactClock = formatter({ timeStyle: 'medium' });
export const shortDate = formatter(DATE);
export const longDate = formatter({
  weekday: 'long',
  day: 'numeric',
  month: 'long',
  year: 'numeric',
});

let schedule: { zone: string; read: (at: number) => string } | undefined;

function inScheduleZone(at: number): string {
  const zone = live.overview?.schedule.timezone;
  if (!zone) return thisYear(at);
  try {
    if (schedule?.zone !== zone)
      schedule = { zone, read: formatter({ ...DATE, ...TIME, timeZone: zone }) };
    return schedule.read(at);
  } catch {
    // The zone is newer than the browser, so it is not the viewer's.
    return '';
  }
}

/** Times are on the viewer's clock. This is its zone, if the schedule's clock shows another time. */
export function viewersZone(at: number): string | undefined {
  if (inScheduleZone(at) === thisYear(at)) return undefined;
  return zoneName.formatToParts(at).find(({ type }) => type === 'timeZoneName')?.value;
}

const withZone = (time: string, at: number): string => [time, viewersZone(at)].join(' ').trim();

export const clock = (at: number): string => withZone(bareClock(at), at);

export function dateAndClock(at: number): string {
  const isThisYear = new Date(at).getFullYear() === new Date().getFullYear();
  return withZone((isThisYear ? thisYear : otherYear)(at), at);
}

export function duration(millis: number): string {
  const seconds = Math.max(0, Math.round(millis / 1000));
  const minutes = Math.round(seconds / 60);
  if (seconds < 60) return `${seconds} s`;
  if (minutes < 60) return `${minutes} min`;
  if (minutes >= 48 * 60) return `${Math.round(minutes / 1440)} days`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ''}`;
}

export function dollars(amount: number): string {
  return amount > 0 && amount < 0.005 ? '<$0.01' : `$${amount.toFixed(2)}`;
}

export function bytes(count: number): string {
  const megabytes = count / 2 ** 20;
  if (megabytes >= 1024) return `${(megabytes / 1024).toFixed(1)} GiB`;
  return megabytes < 1 ? `${Math.ceil(count / 1024)} KiB` : `${Math.round(megabytes)} MiB`;
}

/** A cost that is only a lower bound, or an estimate, says so. `null` if nothing is known. */
export function costOf({
  costUsd,
  costIsPartial,
  costIsEstimate,
}: Pick<Run, 'costUsd' | 'costIsPartial' | 'costIsEstimate'>): string | null {
  if (costUsd === null) return null;
  return `${costIsPartial ? 'At least ' : ''}${dollars(costUsd)}${costIsEstimate ? ' (estimated)' : ''}`;
}

export function pluralised(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A bare number would not read as a ticket. */
export function ticketLabel(key: string): string {
  return /^\d+$/.test(key) ? `#${key}` : key;
}
