import { expect, test, vi } from 'vitest';

import { Failure } from '../../src/api/http';
import { api } from '../../src/api/routes';
import { TranscriptReader } from '../../src/pages/run/transcript.svelte';
import { deferred, until } from '../support/async';

const PAGE = 500;

/** A reader of a transcript whose entries are the numbers from 0, served in pages as the worker does. */
function readerOf(length) {
  const state = { length, isAtEnd: true };
  vi.spyOn(api, 'transcript').mockImplementation(async (run, { after, before }) => {
    const end = Math.min(state.length, after === undefined ? (before ?? Infinity) : after + PAGE);
    const start = after ?? Math.max(0, end - PAGE);
    const entries = Array.from({ length: end - start }, (_, index) => start + index);
    return { entries, start, end, more: end < state.length };
  });
  return { reader: new TranscriptReader(7, () => state.isAtEnd), state };
}

/** Asserts that the reader has these entries, in order and with no gap or repeat. */
function expectEntries(reader, from, to) {
  const expected = Array.from({ length: to - from }, (_, index) => from + index);
  expect(reader.pages.flatMap((page) => page.entries)).toEqual(expected);
}

test.each([
  { first: 0, later: 0, isAtEnd: true, from: 0, to: 0 },
  { first: 0, later: 3, isAtEnd: true, from: 0, to: 3 },
  { first: 1200, later: 1200, isAtEnd: true, from: 700, to: 1200 },
  { first: 10, later: 1300, isAtEnd: true, from: 0, to: 1300 },
  { first: 500, later: 10_000, isAtEnd: true, from: 7500, to: 10_000 },
  { first: 500, later: 10_000, isAtEnd: false, from: 0, to: 2500 },
])(
  'growing from $first to $later entries, at the end $isAtEnd, shows $from to $to',
  async (row) => {
    const { reader, state } = readerOf(row.first);
    await reader.catchUp();

    Object.assign(state, { length: row.later, isAtEnd: row.isAtEnd });
    await reader.catchUp();

    expectEntries(reader, row.from, row.to);
  },
);

test('entries that had to wait are read once the user is back at the end', async () => {
  const { reader, state } = readerOf(500);
  await reader.catchUp();
  Object.assign(state, { length: 4000, isAtEnd: false });
  await reader.catchUp();

  state.isAtEnd = true;
  reader.resumeIfBehind();

  await until(() => expect(reader.reading.isBusy).toBe(false));
  expectEntries(reader, 1500, 4000);
});

test('scrolling asks for nothing when no entry waits', async () => {
  const { reader } = readerOf(3);
  await reader.catchUp();
  reader.resumeIfBehind();
  expect(api.transcript).toHaveBeenCalledOnce();
});

test('calls during a reading become one more reading, which adds no empty page', async () => {
  const { reader } = readerOf(3);

  await Promise.all([reader.catchUp(), reader.catchUp(), reader.catchUp()]);

  expect(api.transcript).toHaveBeenCalledTimes(2);
  expect(reader.pages).toHaveLength(1);
});

test('a failed reading is shown, and the next one goes on from the same entry', async () => {
  const { reader, state } = readerOf(3);
  await reader.catchUp();
  state.length = 6;
  api.transcript.mockRejectedValueOnce(new Failure('internal', 'no'));
  await reader.catchUp();
  expect(reader.reading.failure.message).toBe('no');

  await reader.catchUp();

  expect(reader.reading.failure).toBeUndefined();
  expectEntries(reader, 0, 6);
});

test('no page is dropped while an earlier one loads, which would leave a gap', async () => {
  const { reader, state } = readerOf(1000);
  await reader.catchUp();
  const [earlier, slow] = [await api.transcript(7, { before: 500 }), deferred()];
  api.transcript.mockReturnValueOnce(slow.promise);
  const reading = reader.readEarlier();
  expect(api.transcript).toHaveBeenLastCalledWith(7, { before: 500 });

  state.length = 10_000;
  await reader.catchUp();
  slow.resolve(earlier);
  await reading;

  expectEntries(reader, 0, 3000);
});
