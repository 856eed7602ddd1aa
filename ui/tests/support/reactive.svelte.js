/** Lets a plain test use Svelte's state and effects, as a component would. */

import { flushSync } from 'svelte';
import { onTestFinished } from 'vitest';

export function reactive(fields) {
  const state = $state(fields);
  return state;
}

/** Calls `create` and runs its effects, which last until `unmount` or the end of the test. */
export function mounted(create) {
  let value;
  const unmount = $effect.root(() => {
    value = create();
  });
  onTestFinished(unmount);
  flushSync();
  return { value, unmount };
}
