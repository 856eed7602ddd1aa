/** The Dismiss action, which the report and a run's page share. */

import { api } from '../../api/routes';
import type { RunId } from '../../api/types';
import { toast } from '../../lib/toast.svelte';

/** Takes a run off the report, and offers to undo that. */
export async function dismiss(id: RunId, message: string): Promise<void> {
  await api.dismiss(id);
  toast.showWithUndo(message, () => api.restore(id));
}
