import { expect, test, vi } from 'vitest';

import { live } from '../../src/api/live.svelte';
import {
  HOUR,
  MINUTE,
  clock,
  costOf,
  dateAndClock,
  dollars,
  duration,
  pluralised,
  ticketLabel,
} from '../../src/lib/format';
import { overview } from '../support/fixtures';

test.each([
  [-5000, '0 s'],
  [59_499, '59 s'],
  [59_500, '1 min'],
  [59 * MINUTE, '59 min'],
  [59.5 * MINUTE, '1 h'],
  [61 * MINUTE, '1 h 1 min'],
  [48 * HOUR - MINUTE, '47 h 59 min'],
  [48 * HOUR, '2 days'],
  [60 * HOUR, '3 days'],
])('%i ms is %s', (millis, text) => expect(duration(millis)).toBe(text));

test.each([
  [0, '$0.00'],
  [0.004, '<$0.01'],
  [0.005, '$0.01'],
  [12.5, '$12.50'],
])('%f dollars are %s', (amount, text) => expect(dollars(amount)).toBe(text));

test.each([
  [null, true, null],
  [0, false, '$0.00'],
  [1.5, true, 'At least $1.50'],
])('a cost of %s, partial %s, is %s', (costUsd, costIsPartial, text) => {
  expect(costOf({ costUsd, costIsPartial })).toBe(text);
});

test.each([
  [0, '0 files'],
  [1, '1 file'],
  [1200, '1,200 files'],
])('a count of %i is %s', (count, text) => expect(pluralised(count, 'file')).toBe(text));

test.each([
  ['42', '#42'],
  ['PROJ-42', 'PROJ-42'],
  ['2fa', '2fa'],
])('the ticket %s is shown as %s', (key, text) => expect(ticketLabel(key)).toBe(text));

// The viewer's zone is UTC.
test.each([
  ['', '2026-01-15T21:05Z', '21:05'],
  ['Europe/London', '2026-01-15T21:05Z', '21:05'],
  ['Europe/London', '2026-07-15T21:05Z', '21:05 UTC'],
  ['Asia/Tokyo', '2026-01-15T00:05Z', '00:05 UTC'],
  ['Unknown/Zone', '2026-01-15T21:05Z', '21:05 UTC'],
])('with the schedule in "%s", %s is shown as %s', (timezone, at, text) => {
  live.overview = overview({ schedule: { timezone } });
  expect(clock(Date.parse(at))).toBe(text);
});

test.each([
  ['2026-01-02T03:04Z', '2 Jan, 03:04'],
  ['2025-12-31T23:59Z', '31 Dec 2025, 23:59'],
])('in 2026, %s is shown as %s', (at, text) => {
  vi.setSystemTime('2026-06-01T00:00Z');
  expect(dateAndClock(Date.parse(at))).toBe(text);
});
