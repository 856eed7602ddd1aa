import { expect, test } from 'vitest';

import {
  DAY_MINUTES,
  describeStroke,
  inGrid,
  isOpen,
  onDay,
  strokeBetween,
  timeOfDay,
} from '../../src/pages/hours/week';

/** From Monday 22:00 to Tuesday 06:00. */
const NIGHT = [{ start: 22 * 60, end: DAY_MINUTES + 6 * 60 }];
const cell = ([day, hour]) => ({ day, slot: hour * 2 });

test.each([
  [0, '00:00'],
  [545, '09:05'],
  [DAY_MINUTES, '24:00'],
  [DAY_MINUTES + 1, '00:01'],
])('minute %i is %s', (minute, text) => expect(timeOfDay(minute)).toBe(text));

test.each([
  [0, [{ start: 22 * 60, end: DAY_MINUTES }]],
  [1, [{ start: 0, end: 6 * 60 }]],
  [2, []],
])('the part of a night on day %i is %j', (day, spans) => {
  expect(onDay(NIGHT, day)).toEqual(spans);
});

test.each([
  [[0, 21.5], false],
  [[0, 22], true],
  [[1, 5.5], true],
  [[1, 6], false],
])('the cell at day and hour %j is working: %s', (at, expected) => {
  expect(isOpen(NIGHT, cell(at))).toBe(expected);
});

test.each([
  [2.9, 10.9, { day: 2, slot: 10 }],
  [-1, -48, { day: 0, slot: 0 }],
  [7, 48, { day: 6, slot: 47 }],
])('the position %f, %f is in the cell %j', (day, slot, expected) => {
  expect(inGrid(day, slot)).toEqual(expected);
});

test.each([
  [[2, 9], [2, 9], 'Work Wed, 09:00–09:30'],
  [[0, 9], [4, 16.5], 'Work Mon–Fri, 09:00–17:00'],
  [[4, 16.5], [0, 9], 'Work Mon–Fri, 09:00–17:00'],
  [[0, 20], [0, 23.5], 'Work Mon, 20:00–24:00'],
  [[0, 23.5], [0, 20], 'Be quiet Mon, 20:00–24:00'],
])('a drag from %j to %j means "%s"', (anchor, cursor, text) => {
  expect(describeStroke(strokeBetween(NIGHT, cell(anchor), cell(cursor)))).toBe(text);
});
