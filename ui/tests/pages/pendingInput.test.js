import { beforeEach, expect, test, vi } from 'vitest';

import { api } from '../../src/api/routes';
import { settings } from '../../src/lib/settings.svelte';
import { PendingInput } from '../../src/pages/hours/pendingInput.svelte';
import { settingsFile } from '../support/fixtures';
import { mounted } from '../support/reactive.svelte';

const PATH = 'worker.schedule.timezone';
const field = (submit) => mounted(() => new PendingInput(() => PATH, submit));

beforeEach(async () => {
  vi.spyOn(api, 'settings').mockResolvedValue(settingsFile());
  vi.spyOn(api, 'saveSettings').mockResolvedValue(settingsFile());
  await settings.refresh();
});

test.each([
  ['accepted text gives way to the setting', undefined, undefined],
  ['refused text stays, with the reason', 'No such zone', 'Mars'],
])('%s', (_, refusal, shown) => {
  const input = field((text, answered) => answered(refusal)).value;
  input.type('Mars');

  input.finish();

  expect([input.value, input.refusal]).toEqual([shown, refusal]);
});

test.each([undefined, 'No such zone'])('the answer %s to older text is ignored', (refusal) => {
  let answer;
  const input = field((text, answered) => (answer = answered)).value;
  input.type('Par');
  input.finish();
  input.type('Paris');

  answer(refusal);

  expect([input.value, input.refusal]).toEqual(['Paris', undefined]);
});

test('a save includes text that is still being typed', async () => {
  const input = field((text, answered) => {
    settings.set(PATH, '', text);
    answered();
  }).value;
  input.type('UTC');

  expect(await settings.save()).toBe(true);

  expect(api.saveSettings.mock.lastCall[0].edits).toMatchObject([{ value: 'UTC' }]);
});

test('nothing is saved while a field is refused', async () => {
  field((text, answered) => answered('No such zone')).value.type('Mars');
  settings.set('worker.max_concurrency', 1, 2);

  expect(await settings.save()).toBe(false);

  expect(api.saveSettings).not.toHaveBeenCalled();
});

test('a field that leaves the page takes its text with it', () => {
  const { value: input, unmount } = field(vi.fn());
  input.type('Mars');
  expect(settings.isDirty).toBe(true);

  unmount();

  expect(settings.isDirty).toBe(false);
});
