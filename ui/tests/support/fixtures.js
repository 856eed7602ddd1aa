/** Answers of the worker's API, with only the fields that the tested code reads. */

export const overview = (fields) => ({
  revision: 1,
  settingsRevision: 'r1',
  schedule: { timezone: '' },
  running: [],
  problems: [],
  ...fields,
});

export const repo = (name, fields) => ({ name, model: null, baseBranch: null, ...fields });

export const settingsFile = (fields) => ({
  revision: 'r1',
  values: { 'worker.max_concurrency': 1 },
  hours: { active: ['22:00-06:00'], blocked: [], timezone: '' },
  notifications: [['catch_up', true]],
  repos: [repo('app')],
  runners: [],
  routines: [],
  ...fields,
});
