import { expect, test } from 'vitest';

import { api, edit } from '../../src/api/routes';

test.each([
  ['board', ['a/b', { arc: '' }], 'GET /api/backlogs/a%2Fb', undefined],
  ['patch', [7, 'src/a b.rs'], 'GET /api/runs/7/patch?path=src%2Fa+b.rs', undefined],
  ['transcript', [7, { after: 0 }], 'GET /api/runs/7/transcript?after=0', undefined],
  ['transcript', [7, { after: undefined }], 'GET /api/runs/7/transcript', undefined],
  ['runNow', [], 'POST /api/run-now', { only: null }],
  ['runNow', [{ repo: 'app', key: '42' }], 'POST /api/run-now', { only: 'app:42' }],
  ['runAutomation', ['tidy#1'], 'POST /api/automations/tidy%231/run', undefined],
  ['startWorkflow', ['a?b', { input: '' }], 'POST /api/workflows/a%3Fb/start', { input: '' }],
  ['removeEmployee', ['zoë'], 'DELETE /api/employees/zo%C3%AB', undefined],
  ['replaceToken', ['git.test:8', { token: 't' }], 'PUT /api/tokens/git.test%3A8', { token: 't' }],
  ['pair', ['a b', { relay: null }], 'PUT /api/relays/a%20b', { relay: null }],
  ['signIn', ['once'], 'POST /sign-in', { code: 'once' }],
])('%s with %j is %s', async (name, args, request, body) => {
  fetch.mockResolvedValue(Response.json(null));

  await api[name](...args);

  const [path, sent] = fetch.mock.lastCall;
  expect(`${sent.method} ${path}`).toBe(request);
  expect(sent.body).toBe(JSON.stringify(body));
});

test.each([
  ['worker.sandbox', ['worker', 'sandbox']],
  ['repos.10.verify', ['repos', 10, 'verify']],
  ['agents.gpt5.2x', ['agents', 'gpt5', '2x']],
])('an edit of %s has the path %j', (dotted, path) => {
  expect(edit(dotted, null)).toEqual({ path, value: null });
});
