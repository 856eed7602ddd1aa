/** Merges the problems that the overview and the queue report into one list. */

import { live } from '../api/live.svelte';
import { api } from '../api/routes';
import { session } from '../api/session.svelte';
import type { ProblemLine, QueueReading } from '../api/types';

/** All that needs the user. The report lists it, and the sidebar counts the same list. */
class Problems {
  #inQueue = $state.raw<{ isDemo: boolean; lines: ProblemLine[] }>();
  #readingsStarted = 0;
  #readingShown = 0;

  /** What the worker knows of, and then what the latest reading of the queue has found. */
  all = $derived.by(() => {
    const found = this.#inQueue?.isDemo === session.isDemo ? this.#inQueue.lines : [];
    const lines = [...(live.overview?.problems ?? []), ...found];
    return lines.filter(({ id }, index) => lines.findIndex((line) => line.id === id) === index);
  });

  readQueue = async (): Promise<QueueReading> => {
    const { isDemo } = session;
    const reading = ++this.#readingsStarted;
    const queue = await api.refreshQueue();
    // Readings can overlap, and an older one may be the last to finish.
    if (reading > this.#readingShown) {
      this.#readingShown = reading;
      this.#inQueue = { isDemo, lines: queue.problems };
    }
    return queue;
  };
}

export const problems = new Problems();
