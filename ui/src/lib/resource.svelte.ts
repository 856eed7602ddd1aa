/**
 * Tracks the progress and the errors of API calls: `Resource` for loads, `AsyncAction` for actions.
 */

import { untrack } from 'svelte';

import { Failure } from '../api/http';
import { live } from '../api/live.svelte';

/** Something loaded from the API. The last value stays on show while a newer one is on its way. */
export class Resource<T> {
  value = $state.raw<T>();
  failure = $state.raw<Failure>();
  isLoading = $state(true);
  #load: () => Promise<T>;
  #latestLoadId = 0;

  /** It loads again whenever state changes that `load` or `triggers` reads, and after an outage. */
  constructor(load: () => Promise<T>, triggers: () => unknown = () => null) {
    this.#load = load;
    $effect(() => {
      triggers();
      const loading = load();
      untrack(() => void this.#track(loading));
    });
    $effect(() => {
      void live.reconnections;
      untrack(() => this.failure && void this.reload());
    });
  }

  reload = (): Promise<void> => this.#track(this.#load());

  async #track(loading: Promise<T>): Promise<void> {
    const loadId = ++this.#latestLoadId;
    this.isLoading = true;
    const [outcome] = await Promise.allSettled([loading]);
    if (loadId !== this.#latestLoadId) return;
    this.isLoading = false;
    this.failure = outcome.status === 'rejected' ? Failure.from(outcome.reason) : undefined;
    if (outcome.status === 'fulfilled') this.value = outcome.value;
  }
}

/** Something that the user asks for, whose failure is shown in place. */
export class AsyncAction {
  isBusy = $state(false);
  #failure = $state.raw<Failure>();
  #reconnectionsAtFailure = 0;

  /** That the worker does not answer is said only until it answers again. */
  get failure(): Failure | undefined {
    const isOver =
      this.#failure?.code === 'unreachable' && live.reconnections > this.#reconnectionsAtFailure;
    return isOver ? undefined : this.#failure;
  }

  set failure(failure: Failure | undefined) {
    this.#reconnectionsAtFailure = untrack(() => live.reconnections);
    this.#failure = failure;
  }

  /** Returns whether it succeeded. */
  async run(act: () => Promise<unknown>): Promise<boolean> {
    [this.isBusy, this.failure] = [true, undefined];
    await act().catch((thrown: unknown) => (this.failure = Failure.from(thrown)));
    this.isBusy = false;
    return !this.failure;
  }
}
