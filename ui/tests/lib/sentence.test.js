import { expect, test } from 'vitest';

import { parseSentence, plainSentence } from '../../src/lib/sentence';

const AS_MARKDOWN = {
  text: ({ text }) => text,
  code: ({ text }) => `<code>${text}</code>`,
  page: ({ text, href }) => `[${text}](${href})`,
  address: ({ href }) => `<${href}>`,
};
const shown = (sentence) =>
  parseSentence(sentence)
    .map((piece) => AS_MARKDOWN[piece.kind](piece))
    .join('');

test.each([
  ['the run failed', 'The run failed'],
  ['no, it did not', 'No, it did not'],
  ['src/main.rs is missing', 'src/main.rs is missing'],
  ['max_depth is too high', 'max_depth is too high'],
  ['', ''],
])('only a plain first word takes a capital: "%s"', (sentence, text) => {
  expect(shown(sentence)).toBe(text);
});

test.each([
  ['Run `npm ci` or `make`', 'Run <code>npm ci</code> or <code>make</code>'],
  ['A lone ` stays', 'A lone ` stays'],
  ['See https://git.test/a?b=1.', 'See <https://git.test/a?b=1>.'],
  ['It moved (http://git.test/a), twice', 'It moved (<http://git.test/a>), twice'],
  ['Cut short: https://git.test/lo…', 'Cut short: https://git.test/lo…'],
  ['Set `https://git.test`', 'Set <code>https://git.test</code>'],
  ['See ftp://git.test/a', 'See ftp://git.test/a'],
])('code and web addresses are set apart: "%s"', (sentence, text) => {
  expect(shown(sentence)).toBe(text);
});

test.each([
  ['Add one in Settings, or with `nightjar auth set git.test`', 'Add one in Settings'],
  ['Replace it with `nightjar auth set git.test`', 'Replace it in [Settings](#/settings)'],
  ['Store one: `nightjar auth set git.test`', 'Store one in [Settings](#/settings)'],
  ['More is in `nightjar logs 12`', 'More is in [its transcript](#/runs/12)'],
  ['Edit it, or run `nightjar retry 7`', 'Edit it, or choose Retry on [its page](#/runs/7)'],
  ['Ask with `nightjar run`', 'Ask with “Run a ticket…” in the [Queue](#/queue)'],
  ['Resume it with `nightjar resume`', 'Resume it at the top of this window'],
  ['Run `nightjar relay pair https://relay.test`', 'Pair it in [Settings](#/settings)'],
  ['None. `nightjar queue` says why', 'None. The [Queue](#/queue) says why'],
  ['See `nightjar runs` or `nightjar sessions`', 'See [History](#/runs) or [Team](#/team)'],
  ['Try `nightjar doctor`', 'Try <code>nightjar doctor</code>'],
])('a command gives way to the page that does the same: "%s"', (sentence, text) => {
  expect(shown(sentence)).toBe(text);
});

test('a plain sentence has no capital, marks or links added', () => {
  expect(plainSentence('fix `a.rs`, or run `nightjar retry 7`')).toBe(
    'fix a.rs, or choose Retry on its page',
  );
});
