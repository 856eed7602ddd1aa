/** Gives each test the state of a new tab, and keeps it off the network. */

import { afterEach, beforeEach, vi } from 'vitest';

import { live } from '../../src/api/live.svelte';
import { session } from '../../src/api/session.svelte';
import { settings } from '../../src/lib/settings.svelte';
import { toast } from '../../src/lib/toast.svelte';

beforeEach(() => {
  vi.stubGlobal('fetch', vi.fn().mockRejectedValue(new Error('this test serves no request')));
  sessionStorage.clear();
  Object.assign(session, { token: null, isDemo: false });
  live.reset();
  Object.assign(live, { reconnections: 0, refreshes: 0 });
  settings.discard();
  settings.saved = undefined;
  toast.close();
});

afterEach(() => {
  vi.useRealTimers();
});
