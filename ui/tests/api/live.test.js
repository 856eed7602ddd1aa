import { expect, onTestFinished, test, vi } from 'vitest';

import { live } from '../../src/api/live.svelte';
import { session } from '../../src/api/session.svelte';
import { until } from '../support/async';
import { overview } from '../support/fixtures';

/** Answers the next request with an event stream that the test writes. */
function serveEvents() {
  let stream;
  const body = new ReadableStream({ start: (controller) => void (stream = controller) });
  fetch.mockResolvedValueOnce({ ok: true, body });
  return {
    write: (bytes) => stream.enqueue(bytes),
    send: (...events) => events.forEach((event) => stream.enqueue(encode(event))),
    close: () => stream.close(),
  };
}

function connect() {
  const disconnect = live.connect();
  onTestFinished(disconnect);
  return disconnect;
}

const encode = (event) => new TextEncoder().encode(`data: ${JSON.stringify(event)}\n\n`);
const activity = (run, text) => ({ type: 'activity', run, text });
const running = (ids, revision = 1) => ({
  type: 'overview',
  overview: overview({ running: ids.map((id) => ({ id })), revision }),
});
const refuse = (code) => fetch.mockResolvedValue(Response.json({ code }, { status: 400 }));

test('the first overview opens the connection', async () => {
  const events = serveEvents();
  connect();
  expect(live.connection).toBe('opening');

  events.send(running([3, 4], 9));

  await until(() => expect(live.connection).toBe('open'));
  expect([live.revision, live.runningIds, live.reconnections]).toEqual([9, '3,4', 0]);
});

test('an event may arrive a byte at a time', async () => {
  const events = serveEvents();
  connect();
  for (const byte of encode(activity(1, 'naïve ✓'))) events.write(Uint8Array.of(byte));
  await until(() => expect(live.activity.get(1)).toEqual({ text: 'naïve ✓' }));
});

test('a repeated activity is a change, so that the transcript is read again', async () => {
  const events = serveEvents();
  connect();
  events.send(activity(1, 'cargo test'));
  await until(() => expect(live.activity.has(1)).toBe(true));
  const first = live.activity.get(1);

  events.send(activity(1, 'cargo test'));

  await until(() => expect(live.activity.get(1)).not.toBe(first));
});

test('a lost stream is opened again, and has no revision meanwhile', async () => {
  vi.useFakeTimers();
  const [first, second] = [serveEvents(), serveEvents()];
  connect();
  first.send(running([], 5));
  first.close();
  await until(() => expect(live.connection).toBe('lost'));
  expect([live.overview.revision, live.revision]).toEqual([5, undefined]);

  second.send(running([], 5));
  await vi.advanceTimersToNextTimerAsync();

  await until(() => expect(live.connection).toBe('open'));
  expect([live.revision, live.reconnections]).toEqual([5, 1]);
});

test.each([
  { code: 'unauthorized', connection: 'signedOut', isDemo: true, retries: 0 },
  { code: 'demo_over', connection: 'opening', isDemo: false, retries: 0 },
  { code: 'internal', connection: 'lost', isDemo: true, retries: 1 },
])('the error $code leaves the connection $connection', async (row) => {
  vi.useFakeTimers();
  session.setDemo(true);
  refuse(row.code);
  connect();

  await until(() =>
    expect([live.connection, session.isDemo]).toEqual([row.connection, row.isDemo]),
  );
  await vi.runOnlyPendingTimersAsync();

  expect(fetch).toHaveBeenCalledTimes(1 + row.retries);
});

test('disconnecting aborts the request and ends the retries', async () => {
  vi.useFakeTimers();
  const disconnect = connect();
  await until(() => expect(live.connection).toBe('lost'));

  disconnect();
  await vi.runAllTimersAsync();

  expect(fetch).toHaveBeenCalledOnce();
  expect(fetch.mock.lastCall[1].signal.aborted).toBe(true);
});

test.each([
  ['a run that has ended', [running([1, 2]), activity(1, 'a'), activity(2, 'b')], [2], [2]],
  ['a run that was never listed', [activity(1, 'a')], [], []],
  ['a run whose activity came before its overview', [activity(1, 'a')], [1], [1]],
])('only running runs keep their activity: %s', async (_, before, stillRunning, kept) => {
  const events = serveEvents();
  connect();

  events.send(...before, running(stillRunning, 2));

  await until(() => expect(live.revision).toBe(2));
  expect([...live.activity.keys()]).toEqual(kept);
});
