import { beforeEach, describe, expect, test, vi } from 'vitest';

import { Failure } from '../../src/api/http';
import { api } from '../../src/api/routes';
import { Answers } from '../../src/wizard/answers.svelte';
import { holdCalls } from '../support/async';

const findings = (fields) => ({
  forge: 'Gitea',
  checks: [],
  likelySetup: ['npm ci'],
  likelyChecks: ['npm test'],
  likelyLabels: [],
  likelyReviewers: [],
  defaultBranch: 'main',
  ...fields,
});
const stored = () => sessionStorage.getItem('wizard');

let answers;

beforeEach(async () => {
  vi.spyOn(api, 'locate').mockImplementation(async ({ source }) => ({
    name: 'app',
    remote: source,
    allowHosts: [],
  }));
  vi.spyOn(api, 'examine').mockResolvedValue(findings());
  vi.spyOn(api, 'finishSetup').mockResolvedValue(null);
  answers = Object.assign(new Answers(), { source: 'git@one.test:app', step: 'trial' });
  await answers.locate();
});

test('suggested commands fill only the fields that the user has not typed in', async () => {
  expect(answers.repo).toMatchObject({ setup: ['npm ci'], verify: ['npm test'] });
  Object.assign(answers.repo, { setup: [], verify: [] });

  await answers.examine();

  expect(answers.repo).toMatchObject({ setup: [], verify: [] });
});

test.each([
  ['git@one.test:app', 's3cret'],
  ['git@two.test:app', null],
])('after going on with %s, the token that is tried is %s', async (source, token) => {
  answers.token.secret = answers.trackerToken.secret = 's3cret';
  answers.source = source;

  await answers.locate();
  await answers.examine();

  expect(api.examine.mock.lastCall[0]).toMatchObject({ token, trackerToken: token });
});

test('findings are out of date if the token changed while they were made', async () => {
  expect(answers.isExamined).toBe(true);
  const checking = answers.examine();
  answers.token.secret = 's3cret';
  await checking;
  expect(answers.isExamined).toBe(false);
});

test('a slow check does not replace a newer one', async () => {
  const checks = holdCalls(api.examine);
  const [older, newer] = [answers.examine(), answers.examine()];

  checks[1].resolve(findings({ forge: 'GitLab' }));
  await newer;
  checks[0].resolve(findings({ forge: 'GitHub' }));
  await older;

  expect(answers.findings.forge).toBe('GitLab');
});

describe('a reload', () => {
  test('keeps the answers', async () => {
    Object.assign(answers.token, { source: 'variable', variable: 'TOKEN' });
    answers.settings.set('defaults.agent', 'codex');
    await answers.examine();
    answers.store();

    const restored = Answers.restore();

    expect([restored.step, restored.source, restored.isExamined]).toEqual([
      'confirm',
      answers.source,
      true,
    ]);
    expect(restored.token).toMatchObject({ source: 'variable', variable: 'TOKEN' });
    expect(restored.settings.get('defaults.agent')).toBe('codex');
  });

  test.each([
    ['token', 'token'],
    ['trackerToken', 'confirm'],
  ])('drops a pasted %s, and returns to the step %s', async (name, step) => {
    answers[name].secret = 's3cret';
    await answers.examine();
    answers.store();

    const restored = Answers.restore();

    expect(stored()).not.toContain('s3cret');
    expect([restored.step, restored.hasLostToken, restored.isExamined]).toEqual([
      step,
      true,
      name !== 'token',
    ]);
  });

  test('drops what the worker refused, which may be a token in the wrong field', async () => {
    Object.assign(answers.token, { source: 'variable', variable: 's3cret' });
    api.examine.mockRejectedValue(Failure.at('token', 'That is no variable.'));
    await expect(answers.examine()).rejects.toThrow();
    answers.source = 'https://s3cret@one.test/app';

    answers.store();

    expect(stored()).not.toContain('s3cret');
  });
});

test('finishing sends the token and the settings, and then forgets the token', async () => {
  answers.token.secret = 's3cret';
  answers.settings.set('defaults.agent', 'codex');

  await answers.finish();

  expect(api.finishSetup.mock.lastCall[0]).toMatchObject({
    repo: { name: 'app', setup: ['npm ci'], verify: ['npm test'] },
    token: 's3cret',
    edits: [{ path: ['defaults', 'agent'], value: 'codex' }],
  });
  expect(answers.token.secret).toBe('');
});

test('a relay that cannot be paired does not fail the set-up', async () => {
  vi.spyOn(api, 'pair').mockRejectedValue(new Failure('refused', 'no hook'));
  answers.relay = ' https://relay.test ';

  await answers.finish();

  expect(api.pair).toHaveBeenCalledWith('app', { relay: 'https://relay.test' });
  expect(answers.pairing.failure.message).toBe('no hook');
});

test.each([
  ['a token is missing', { token: {}, checks: [{ subject: 'read', verdict: 'fail' }] }, true],
  [
    'only the tickets fail',
    { token: {}, checks: [{ subject: 'tickets', verdict: 'fail' }] },
    false,
  ],
  [
    'a folder cannot be read',
    { token: null, checks: [{ subject: 'read', verdict: 'fail' }] },
    false,
  ],
  ['no forge answers', { forge: null, checks: [{ subject: 'forge', verdict: 'warn' }] }, true],
])('access is asked for only if that can help: %s', async (_, found, isAsked) => {
  api.examine.mockResolvedValue(findings(found));
  answers.source = 'git@two.test:app';

  await answers.locate();

  expect(answers.needsToken).toBe(isAsked);
});

test('the issues that were found are saved as the tracker, and their label is made', async () => {
  const checks = [{ subject: 'tickets', verdict: 'fail' }];
  api.examine.mockResolvedValue(
    findings({ likelyTracker: 'gitea', missingLabel: 'nightjar', checks }),
  );
  await answers.examine();

  await answers.finish();

  expect(answers.checks).toEqual([]);
  expect(api.finishSetup.mock.lastCall[0]).toMatchObject({
    repo: { tracker: 'gitea' },
    createLabel: 'nightjar',
  });
});
