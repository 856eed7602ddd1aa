import { beforeEach, expect, test, vi } from 'vitest';

import { api } from '../../src/api/routes';
import { ScheduledJobEditor, fieldsOf } from '../../src/pages/automations/scheduledJobs';
import { repo, settingsFile } from '../support/fixtures';

const TIDY = { id: 'tidy', prompt: 'Tidy up', query: null, interval: '1d' };
const POINTS = { id: 'points', prompt: null, query: 'label:new', interval: '1d' };

function setFile(routines, repos = [repo('app')]) {
  const file = settingsFile({ routines, repos });
  vi.spyOn(api, 'settings').mockResolvedValue(file);
  return file;
}

/** Opens the form for `job`, or for a new job. `save` takes the fields that the user has changed. */
function openForm(table, job, file) {
  const shown = fieldsOf(job, file);
  const editor = new ScheduledJobEditor(table, shown);
  return {
    save: (changes) => editor.save({ ...shown, ...changes }),
    remove: () => editor.remove(),
  };
}

function sentEdits() {
  const edits = api.saveSettings.mock.calls.flatMap(([change]) => change.edits);
  return Object.fromEntries(edits.map(({ path, value }) => [path.join('.'), value]));
}

beforeEach(() => {
  vi.spyOn(api, 'saveSettings').mockResolvedValue(settingsFile());
});

test.each([
  [{}, {}],
  [{ prompt: 'Sweep' }, { 'automations.0.prompt': 'Sweep' }],
  [{ enabled: false }, { 'automations.0.enabled': false }],
  [
    { interval: '', cron: '0 3 * * 1' },
    { 'automations.0.interval': null, 'automations.0.cron': '0 3 * * 1' },
  ],
])('changing %j writes %j', async (changes, edits) => {
  await openForm('automations', TIDY, setFile([POINTS, TIDY])).save(changes);
  expect(sentEdits()).toEqual(edits);
});

test('a default value is taken out of the file', async () => {
  const job = { ...TIDY, enabled: false, agent: ['codex'] };
  await openForm('automations', job, setFile([job])).save({ enabled: true, agent: [] });
  expect(sentEdits()).toEqual({ 'automations.0.enabled': null, 'automations.0.agent': null });
});

test('an estimation keeps its name when its query changes', async () => {
  await openForm('estimations', POINTS, setFile([TIDY, POINTS])).save({ query: 'label:old' });
  expect(sentEdits()).toEqual({ 'estimations.0.id': 'points', 'estimations.0.query': 'label:old' });
});

test.each([
  [['app'], {}],
  [['app', 'site'], { 'automations.1.repo': 'app' }],
])('with the repositories %j, a new job is appended with %j', async (names, extra) => {
  const file = setFile(
    [TIDY],
    names.map((name) => repo(name)),
  );
  await openForm('automations', undefined, file).save({ id: 'new' });
  expect(sentEdits()).toEqual({ 'automations.1.id': 'new', ...extra });
});

test('a job that has moved in the file is found, and its other changes stay', async () => {
  const form = openForm('automations', TIDY, setFile([TIDY]));
  setFile([
    { ...TIDY, id: 'other' },
    { ...TIDY, interval: '7d' },
  ]);

  await form.save({ prompt: 'Sweep' });

  expect(sentEdits()).toEqual({ 'automations.1.prompt': 'Sweep' });
});

test.each([
  ['changed', [{ ...TIDY, prompt: 'Theirs' }], { field: { path: 'automations.0.prompt' } }, {}],
  ['removed', [], { code: 'conflict' }, { 'automations.0.id': 'tidy' }],
])(
  'a job that was %s in the file is saved only at the second try',
  async (_, jobs, failure, extra) => {
    const form = openForm('automations', TIDY, setFile([TIDY]));
    setFile(jobs);

    await expect(form.save({ prompt: 'Mine' })).rejects.toMatchObject(failure);
    expect(sentEdits()).toEqual({});

    await form.save({ prompt: 'Mine' });
    expect(sentEdits()).toMatchObject({ 'automations.0.prompt': 'Mine', ...extra });
  },
);

test.each([
  [['other', 'tidy'], { 'automations.1': null }],
  [['other'], {}],
])('removing "tidy" from %j writes %j', async (ids, edits) => {
  const form = openForm('automations', TIDY, setFile([TIDY]));
  setFile(ids.map((id) => ({ ...TIDY, id })));

  await form.remove();

  expect(sentEdits()).toEqual(edits);
});
