import { expect, test } from 'vitest';

import { router } from '../../src/lib/router.svelte';

test.each([
  ['#/runs/7', '/runs/7', {}],
  ['#/runs?search=a+b%3F&from=25', '/runs', { search: 'a b?', from: '25' }],
  ['#?code=once', '/queue', { code: 'once' }],
  ['#', '/queue', {}],
])('from the queue, %s leads to %s with %j', (hash, path, query) => {
  router.go('/queue', { old: 1 });
  history.pushState(null, '', hash);

  router.read();

  expect([router.path, router.query]).toEqual([path, query]);
});

test.each([
  ['go', 1],
  ['replace', 0],
])('%s adds %i steps for Back', (method, added) => {
  router.go('/runs');
  const [steps, visit] = [history.length, router.visit];

  router[method]('/runs', { search: '#1?', status: '' });

  expect(router.query).toEqual({ search: '#1?' });
  expect(history.length).toBe(steps + added);
  expect(router.visit !== visit).toBe(added === 1);
});
