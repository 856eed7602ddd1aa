import { expect, test } from 'vitest';

import { parseLimit } from '../../src/pages/settings/limits';

test.each([
  ['3', 1, 3],
  [' 2.50 ', 1, 2.5],
  ['', 1, ''],
  ['2.', 1, '2.'],
  ['-1', 1, '-1'],
  ['1e3', 1, '1e3'],
  ['45', '2h', '45'],
])('%j, typed over %j, is sent as %j', (text, saved, sent) => {
  expect(parseLimit(text, saved)).toBe(sent);
});
