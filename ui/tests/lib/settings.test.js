import { beforeEach, describe, expect, test, vi } from 'vitest';

import { Failure } from '../../src/api/http';
import { api } from '../../src/api/routes';
import { settings } from '../../src/lib/settings.svelte';
import { deferred, holdCalls, until } from '../support/async';
import { repo, settingsFile } from '../support/fixtures';

const RUNS = 'worker.max_concurrency';
const withRuns = (count) => settingsFile({ values: { [RUNS]: count } });
const sentEdits = () => api.saveSettings.mock.lastCall[0].edits;

/** Sets what the worker finds in the file from now on. */
const setFile = (file) => api.settings.mockResolvedValue(file);

async function open(file) {
  setFile(file);
  await settings.refresh();
}

beforeEach(async () => {
  vi.spyOn(api, 'settings');
  vi.spyOn(api, 'saveSettings').mockResolvedValue(settingsFile({ revision: 'saved' }));
  await open(settingsFile());
});

describe('editing', () => {
  test.each([
    [[2], 2, true],
    [[2, 3], 3, true],
    [[2, 1], 1, false],
    [[null], null, true],
  ])('from 1 to %j shows %s, unsaved: %s', (values, shown, isDirty) => {
    for (const value of values) settings.set(RUNS, 1, value);
    expect([settings.get(RUNS, 1), settings.isDirty]).toEqual([shown, isDirty]);
  });

  test('a list to an equal list is no change', () => {
    settings.set('worker.schedule.active', ['22:00-06:00'], ['22:00-06:00']);
    expect(settings.isDirty).toBe(false);
  });

  test('is undone by discarding', () => {
    settings.set(RUNS, 1, 2);
    settings.pendingInputs.set('worker.schedule.timezone', () => {});

    settings.discard();

    expect([settings.get(RUNS, 1), settings.isDirty]).toEqual([1, false]);
  });

  test.each([
    ['the refused field clears the refusal', RUNS, undefined],
    ['another field leaves the refusal', 'repos.0.model', 'invalid'],
  ])('%s', async (_, path, code) => {
    api.saveSettings.mockRejectedValue(Failure.at(RUNS, 'Too many.'));
    settings.set(RUNS, 1, 99);
    expect(await settings.save()).toBe(false);
    expect(settings.get(RUNS, 1)).toBe(99);

    settings.set(path, 1, 2);

    expect(settings.saving.failure?.code).toBe(code);
  });
});

describe('saving', () => {
  test.each([
    [RUNS, ['worker', 'max_concurrency']],
    ['worker.schedule.timezone', ['worker', 'schedule', 'timezone']],
    ['notifications.catch_up', ['notifications', 'catch_up']],
    ['repos.0.base_branch', ['repos', 0, 'base_branch']],
  ])('%s sends that edit alone', async (dotted, path) => {
    settings.set(dotted, 'old', 'new');

    expect(await settings.save()).toBe(true);

    expect(sentEdits()).toEqual([{ path, value: 'new' }]);
    expect([settings.saved.revision, settings.isDirty]).toEqual(['saved', false]);
  });

  test('finds a setting whose name has three words', async () => {
    await open(settingsFile({ repos: [repo('app', { maxFixRounds: 1 })] }));
    settings.set('repos.0.max_fix_rounds', 1, 2);

    expect(await settings.save()).toBe(true);

    expect(sentEdits()).toEqual([{ path: ['repos', 0, 'max_fix_rounds'], value: 2 }]);
  });

  test('with no change sends nothing', async () => {
    expect(await settings.save()).toBe(true);
    expect(api.saveSettings).not.toHaveBeenCalled();
  });

  test('follows a repository that has moved in the file', async () => {
    settings.set('repos.0.model', null, 'large');
    await open(settingsFile({ revision: 'r2', repos: [repo('new'), repo('app')] }));
    expect([0, 1].map((index) => settings.get(`repos.${index}.model`, null))).toEqual([
      null,
      'large',
    ]);

    await settings.save();

    expect(api.saveSettings).toHaveBeenCalledWith({
      revision: 'r2',
      edits: [{ path: ['repos', 1, 'model'], value: 'large' }],
    });
  });

  test.each([
    ['the same setting was changed', [repo('app', { model: 'small' })]],
    ['its repository was removed', [repo('other')]],
  ])('is a conflict if %s in the file', async (_, repos) => {
    settings.set('repos.0.model', null, 'large');
    setFile(settingsFile({ repos }));

    expect(await settings.save()).toBe(false);

    expect(settings.saving.failure.code).toBe('conflict');
    expect(api.saveSettings).not.toHaveBeenCalled();
  });

  test('is still a conflict after the file was loaded again and the user typed on', async () => {
    settings.set(RUNS, 1, 2);
    await open(withRuns(5));
    settings.set(RUNS, 5, 3);

    await settings.save();

    expect(settings.saving.failure.code).toBe('conflict');
  });

  test.each([3, 1])(
    'keeps the value %i that is typed meanwhile, for the next save',
    async (typed) => {
      const answer = deferred();
      api.saveSettings.mockReturnValueOnce(answer.promise);
      settings.set(RUNS, 1, 2);
      const saving = settings.save();
      await until(() => expect(api.saveSettings).toHaveBeenCalled());

      settings.set(RUNS, 1, typed);
      answer.resolve(withRuns(2));
      await saving;
      expect(settings.get(RUNS, 2)).toBe(typed);

      setFile(withRuns(2));
      expect(await settings.save()).toBe(true);
      expect(sentEdits()).toMatchObject([{ value: typed }]);
    },
  );

  test('waits for a change that the worker is still checking', async () => {
    const check = deferred();
    settings.enqueue(() => check.promise.then(() => settings.set(RUNS, 1, 4)));

    const saving = settings.save();
    check.resolve();
    await saving;

    expect(sentEdits()).toMatchObject([{ value: 4 }]);
  });
});

describe('a slow load does not replace', () => {
  test('a newer load', async () => {
    const loads = holdCalls(api.settings);
    const [older, newer] = [settings.refresh(), settings.refresh()];

    loads[1].resolve(settingsFile({ revision: 'new' }));
    await newer;
    loads[0].resolve(settingsFile({ revision: 'old' }));
    await older;

    expect(settings.saved.revision).toBe('new');
  });

  test('what was saved meanwhile', async () => {
    const load = deferred();
    api.settings.mockReturnValueOnce(load.promise);
    const loading = settings.refresh();
    settings.set(RUNS, 1, 2);
    await settings.save();

    load.resolve(settingsFile());
    await loading;

    expect(settings.saved.revision).toBe('saved');
  });
});
