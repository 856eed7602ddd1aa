import { beforeEach, expect, test, vi } from 'vitest';

import { live } from '../../src/api/live.svelte';
import { api } from '../../src/api/routes';
import { session } from '../../src/api/session.svelte';
import { problems } from '../../src/lib/problems.svelte';
import { holdCalls } from '../support/async';
import { overview } from '../support/fixtures';

const lines = (source, ids) => ids.map((id) => ({ id, title: `${id} from ${source}` }));
const titles = () => problems.all.map(({ title }) => title);

beforeEach(() => {
  live.overview = overview({ problems: lines('overview', ['a', 'b']) });
  vi.spyOn(api, 'refreshQueue').mockResolvedValue({ problems: lines('queue', ['c', 'b']) });
});

test('a problem that the overview and the queue both report is listed once', async () => {
  await problems.readQueue();
  expect(titles()).toEqual(['a from overview', 'b from overview', 'c from queue']);
});

test('a queue that was asked for in the demo is not listed outside it', async () => {
  session.setDemo(true);
  const reading = problems.readQueue();
  session.setDemo(false);
  await reading;

  expect(titles()).toEqual(['a from overview', 'b from overview']);
});

test('a slow reading of the queue does not bring back a problem that has gone', async () => {
  const readings = holdCalls(api.refreshQueue);
  const [older, newer] = [problems.readQueue(), problems.readQueue()];

  readings[1].resolve({ problems: [] });
  await newer;
  readings[0].resolve({ problems: lines('queue', ['c']) });
  await older;

  expect(titles()).toEqual(['a from overview', 'b from overview']);
});
