/** Follows the worker's event stream, and reconnects when it is lost. */

import { SvelteMap } from 'svelte/reactivity';

import { Failure, readEvents, send } from './http';
import { session } from './session.svelte';
import type { Overview, RunId, ServerEvent } from './types';

const RETRY_MS = 1500;

/** The worker's event stream, as state. Pages load again when a revision here changes. */
class Live {
  connection = $state<'opening' | 'open' | 'lost' | 'signedOut'>('opening');
  overview = $state.raw<Overview>();
  /** What each running run did last. Every event is a new object, even with the same words. */
  activity = new SvelteMap<RunId, { text: string }>();
  /** Counts changes to the login item, which is stored nowhere that a revision covers. */
  refreshes = $state(0);
  /** Counts the times that the worker has answered again after it was lost. */
  reconnections = $state(0);

  revision = $derived(this.connection === 'open' ? this.overview?.revision : undefined);
  settingsRevision = $derived(
    this.connection === 'open' ? this.overview?.settingsRevision : undefined,
  );
  /** Changes when a run starts or ends. */
  runningIds = $derived(this.overview?.running.map((run) => run.id).join());
  /** Changes when a ticket is put first or left out, also from the tray or a terminal. */
  nightChoices = $derived.by(() => {
    const { tickets = [], leftOut = [] } = this.overview?.tonight ?? {};
    const chosen = [tickets.filter((ticket) => ticket.isFirst), leftOut];
    return JSON.stringify(chosen.map((list) => list.map(({ repo, key }) => [repo, key])));
  });

  /** Stays connected until the returned function is called. */
  connect(): () => void {
    const stop = new AbortController();
    void this.#keepListening(stop.signal);
    return () => stop.abort();
  }

  reset(): void {
    this.overview = undefined;
    this.connection = 'opening';
    this.activity.clear();
  }

  async #keepListening(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const code = await this.#listen(signal).catch((thrown: unknown) => Failure.from(thrown).code);
      if (signal.aborted) return;
      if (code === 'demo_over') return session.setDemo(false);
      this.connection = code === 'unauthorized' ? 'signedOut' : 'lost';
      if (code === 'unauthorized') return;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  async #listen(signal: AbortSignal): Promise<undefined> {
    const response = await send('GET', '/api/events', undefined, signal);
    return readEvents(response, signal, (event) => this.#handleEvent(event as ServerEvent));
  }

  #handleEvent(event: ServerEvent): void {
    if (event.type === 'overview') {
      this.overview = event.overview;
      this.#pruneActivity(event.overview);
      if (this.connection === 'lost' || this.connection === 'signedOut') this.reconnections += 1;
      this.connection = 'open';
    } else if (event.type === 'activity') {
      this.activity.set(event.run, { text: event.text });
    } else {
      this.refreshes += 1;
    }
  }

  #pruneActivity({ running }: Overview): void {
    for (const run of this.activity.keys())
      if (!running.some(({ id }) => id === run)) this.activity.delete(run);
  }
}

export const live = new Live();
