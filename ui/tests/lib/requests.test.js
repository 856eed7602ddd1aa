import { beforeEach, expect, test, vi } from 'vitest';

import { announceOutcomes, followRequest } from '../../src/lib/requests.svelte';
import { toast } from '../../src/lib/toast.svelte';

const request = (fields) => ({ id: 1, title: 'Fix it', state: 'waiting', ...fields });

beforeEach(() => {
  vi.useFakeTimers();
  followRequest({ request: 1 });
});

test.each([
  [{ state: 'waiting' }, 'Fix it. Waiting to start.', 'neutral'],
  [{ state: 'started', run: 7 }, 'Fix it. Started as run 7.', 'good'],
  [{ state: 'done' }, 'Fix it. All were taken.', 'good'],
  [{ state: 'refused', reason: 'paused' }, 'Fix it. Not started: paused', 'bad'],
])('%j is announced as "%s"', (outcome, text, tone) => {
  announceOutcomes([request(outcome)]);
  expect(toast.current).toEqual({ text, tone });
});

test.each([
  ['the same outcome is not announced twice', {}, undefined],
  ['a new outcome is announced', { state: 'done' }, 'Fix it. All were taken.'],
  ['a request made elsewhere is not announced', { id: 2, state: 'done' }, undefined],
])('%s', (_, next, text) => {
  announceOutcomes([request()]);
  toast.close();

  announceOutcomes([request(next)]);

  expect(toast.current?.text).toBe(text);
});
