/** Lets a test decide when, and in which order, calls are answered. */

import { vi } from 'vitest';

/** Retries `assertion` until it holds. */
export const until = (assertion) => vi.waitFor(assertion, { interval: 1 });

export function deferred() {
  const controls = {};
  const promise = new Promise((resolve, reject) => Object.assign(controls, { resolve, reject }));
  return { promise, ...controls };
}

/** Leaves each call of `mock` unanswered. Returns a list that gains a `deferred` for each. */
export function holdCalls(mock) {
  const calls = [];
  mock.mockImplementation(() => {
    calls.push(deferred());
    return calls.at(-1).promise;
  });
  return calls;
}
