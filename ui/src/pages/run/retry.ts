/** The Retry action, which the report and a run's page share. */

import { api } from '../../api/routes';
import type { Retried, RunId } from '../../api/types';
import { followRequest } from '../../lib/requests.svelte';
import { toast } from '../../lib/toast.svelte';

/** Asks for another attempt at a run, and says in a toast what happens next. */
export async function retry(id: RunId): Promise<void> {
  announce(await api.retry(id));
}

export function announce({ message, request }: Retried): void {
  if (request === null) toast.show(message, 'neutral');
  else followRequest({ request });
}
