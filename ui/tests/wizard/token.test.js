import { expect, test } from 'vitest';

import { isGiven, noToken, sourceOf, toSend } from '../../src/wizard/token';

const FILLED = { secret: ' s3cret\n', variable: 'TOKEN', command: 'gh auth token' };
const BLANK = { secret: ' ', variable: ' ', command: ' ' };

test.each([
  [undefined, { token: 's3cret', from: null }],
  ['keychain', { token: 's3cret', from: null }],
  ['variable', { token: null, from: { variable: 'TOKEN' } }],
  ['command', { token: null, from: { command: 'gh auth token' } }],
])('with the source %s, only its own field counts', (source, sent) => {
  expect(toSend({ ...FILLED, source })).toEqual(sent);
  expect(isGiven({ ...FILLED, source })).toBe(true);
  expect(isGiven({ ...BLANK, source })).toBe(false);
});

test.each([
  [undefined, null, 'keychain'],
  [undefined, { hasKeychain: true }, 'keychain'],
  [undefined, { hasKeychain: false }, 'command'],
  ['variable', { hasKeychain: false }, 'variable'],
])('the choice %s, on a machine with %j, shows %s', (source, need, shown) => {
  expect(sourceOf({ ...noToken(), source }, need)).toBe(shown);
});
