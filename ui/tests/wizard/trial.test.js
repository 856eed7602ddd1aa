import { expect, test, vi } from 'vitest';

import { api } from '../../src/api/routes';
import { Trial } from '../../src/wizard/trial.svelte';

const began = (role, command) => ({ type: 'began', role, command });
const passed = { type: 'ended', failure: null };
const failed = { type: 'ended', failure: { reason: 'exit code 1', output: '' } };

async function follow(events) {
  const stream = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
  vi.spyOn(api, 'trial').mockResolvedValue(new Response(stream));
  const repo = { setup: [' make '], verify: ['make', 'make test'] };
  const trial = await Trial.start({ repo }, new AbortController().signal);
  await vi.waitUntil(() => trial.isOver);
  return [trial.commands.map(({ state }) => state), trial.trouble];
}

test('set-up that passes at its second try has passed', async () => {
  const setUp = [began('setup', 'make'), failed, began('setup', 'make'), passed];
  const checks = [began('check', 'make'), failed, began('check', 'make test'), passed];
  expect(await follow([...setUp, ...checks, { type: 'finished' }])).toEqual([
    ['passed', 'failed', 'passed'],
    undefined,
  ]);
});

test('a stream that breaks off is no success', async () => {
  expect(await follow([began('setup', 'make'), passed, began('check', 'make')])).toEqual([
    ['passed', 'waiting', 'waiting'],
    'the trial was stopped before its end',
  ]);
});
