import { beforeEach, expect, test, vi } from 'vitest';

import { toast } from '../../src/lib/toast.svelte';

beforeEach(() => {
  vi.useFakeTimers();
});

test.each([
  ['a message', () => toast.show('Saved'), 6000],
  ['an offer to undo', () => toast.showWithUndo('Dismissed', vi.fn()), 15_000],
])('%s closes by itself, timed from when it replaced another', (_, show, millis) => {
  toast.show('Earlier');
  vi.advanceTimersByTime(5000);
  show();

  vi.advanceTimersByTime(millis - 1);
  expect(toast.current).toBeDefined();
  vi.advanceTimersByTime(1);
  expect(toast.current).toBeUndefined();
});

test('a failure stays', () => {
  toast.show('Earlier');
  toast.show('It failed', 'bad');
  vi.runAllTimers();
  expect(toast.current.text).toBe('It failed');
});
