/** Tells the user what became of the runs that they asked for. */

import { SvelteMap } from 'svelte/reactivity';

import type { Asked, Request, RequestId } from '../api/types';
import { toast } from './toast.svelte';
import type { Tone } from './tones';

export function outcomeOf(request: Request): { text: string; tone: Tone } {
  switch (request.state) {
    case 'waiting':
      return { text: 'Waiting to start', tone: 'neutral' };
    case 'started':
      return { text: `Started as run ${request.run}`, tone: 'good' };
    case 'done':
      return { text: 'All were taken', tone: 'good' };
    case 'refused':
      return { text: `Not started: ${request.reason}`, tone: 'warn' };
  }
}

/** The requests that were made in this window, each with the words that last announced it. */
const followed = new SvelteMap<RequestId, string>();

/** Has a toast say what becomes of the request. */
export function followRequest({ request }: Asked): void {
  followed.set(request, '');
}

export function announceOutcomes(requests: Request[]): void {
  for (const request of requests.filter(({ id }) => followed.has(id))) {
    const { text, tone } = outcomeOf(request);
    const isRefused = request.state === 'refused';
    const message = `${request.title}. ${text}${isRefused ? '' : '.'}`;
    if (followed.get(request.id) === message) continue;
    followed.set(request.id, message);
    toast.show(message, isRefused ? 'bad' : tone);
  }
}
