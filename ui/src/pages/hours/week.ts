/** Calculates with the days and times of the week that the Hours page shows. */

export const DAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];
export const DAY_MINUTES = 24 * 60;

export interface Span {
  start: number;
  end: number;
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
