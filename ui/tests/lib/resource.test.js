import { flushSync } from 'svelte';
import { describe, expect, test, vi } from 'vitest';

import { Failure } from '../../src/api/http';
import { live } from '../../src/api/live.svelte';
import { AsyncAction, Resource } from '../../src/lib/resource.svelte';
import { deferred, holdCalls, until } from '../support/async';
import { mounted, reactive } from '../support/reactive.svelte';

const failure = new Failure('unreachable', 'no answer');
const succeed = (call, value) => call.resolve(value);
const fail = (call) => call.reject(failure);

function heldResource() {
  const load = vi.fn();
  const calls = holdCalls(load);
  return { resource: mounted(() => new Resource(load)).value, calls };
}

describe('Resource', () => {
  test('keeps its value while it loads again, and if that fails', async () => {
    const { resource, calls } = heldResource();
    calls[0].resolve('first');
    await until(() => expect(resource.isLoading).toBe(false));

    const reloading = resource.reload();
    expect([resource.value, resource.isLoading]).toEqual(['first', true]);
    calls[1].reject(failure);
    await reloading;

    expect([resource.value, resource.failure, resource.isLoading]).toEqual([
      'first',
      failure,
      false,
    ]);
  });

  describe.each([
    ['answer', succeed],
    ['failure', fail],
  ])('drops a stale %s', (_, settle) => {
    test('that comes after the newer answer', async () => {
      const { resource, calls } = heldResource();
      const [older, newer] = [resource.reload(), resource.reload()];

      calls[2].resolve('new');
      await newer;
      settle(calls[1], 'old');
      await older;

      expect([resource.value, resource.failure]).toEqual(['new', undefined]);
    });

    test('that comes before it', async () => {
      const { resource, calls } = heldResource();
      const [older] = [resource.reload(), resource.reload()];

      settle(calls[1], 'old');
      await older;

      expect([resource.value, resource.failure, resource.isLoading]).toEqual([
        undefined,
        undefined,
        true,
      ]);
    });
  });

  test.each([
    ['readByLoad', 2],
    ['readByTrigger', 2],
    ['unread', 1],
  ])('after a change of %s has loaded %i times', (field, loads) => {
    const state = reactive({ readByLoad: 0, readByTrigger: 0, unread: 0 });
    const load = vi.fn(async () => state.readByLoad);
    mounted(() => new Resource(load, () => state.readByTrigger));

    state[field] += 1;
    flushSync();

    expect(load).toHaveBeenCalledTimes(loads);
  });

  test.each([
    ['loads again if it had failed', fail, 'second'],
    ['is left alone if it had loaded', succeed, 'first'],
  ])('after a reconnection %s', async (_, settle, value) => {
    const { resource, calls } = heldResource();
    settle(calls[0], 'first');
    await until(() => expect(resource.isLoading).toBe(false));

    live.reconnections += 1;
    flushSync();
    calls[1]?.resolve('second');

    await until(() => expect(resource.isLoading).toBe(false));
    expect([resource.value, resource.failure]).toEqual([value, undefined]);
  });
});

describe('AsyncAction', () => {
  test.each([
    ['succeeds', succeed, true, undefined],
    ['fails', fail, false, failure],
  ])('forgets its last failure, and is busy until it %s', async (_, settle, result, shown) => {
    const [action, call] = [new AsyncAction(), deferred()];
    action.failure = new Failure('refused', 'earlier');

    const running = action.run(() => call.promise);
    expect([action.isBusy, action.failure]).toEqual([true, undefined]);
    settle(call);

    expect([await running, action.isBusy, action.failure]).toEqual([result, false, shown]);
  });

  test.each([
    ['unreachable', undefined],
    ['refused', 'refused'],
  ])('after a reconnection shows the failure %s as %s', async (code, shown) => {
    const action = new AsyncAction();
    live.reconnections = 3;
    await action.run(() => Promise.reject(new Failure(code, 'no')));
    expect(action.failure.code).toBe(code);

    live.reconnections += 1;

    expect(action.failure?.code).toBe(shown);
  });
});
