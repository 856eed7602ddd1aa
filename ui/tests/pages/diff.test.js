import { expect, test } from 'vitest';

import { piecesOf } from '../../src/pages/review/diff/colours';
import { linesOf, sideBySide } from '../../src/pages/review/diff/lines';
import { rowsOf } from '../../src/pages/review/diff/rows';
import { treeOf } from '../../src/pages/review/tree';

const hunk = (...lines) => ({ oldStart: 10, newStart: 20, heading: '', lines });
const file = (path, hunks = [], findings = []) => ({ path, hunks, findings, lines: [1, 1] });

test('lines are numbered on their own sides, and stand beside what they replace', () => {
  const lines = linesOf(hunk(' a', '-b', '-c', '+B', ' d', '+e', '\\ No newline at end of file'));
  const numbers = sideBySide(lines).map(([left, right]) => [left?.old, right?.new]);
  expect(numbers).toEqual([
    [10, 20],
    [11, 21],
    [12, undefined],
    [13, 22],
    [undefined, 23],
  ]);
  expect(lines.filter((line) => line.lacksLineEnd).map(({ text }) => text)).toEqual(['e']);
});

test('the changed words are marked, and no character is lost to the colours', () => {
  const lines = linesOf(
    hunk('-const a = "one <b>";', '+const a = "two <b>";', '-x', '+nothing alike here', ' '),
  );
  const pieces = lines.map((line) => piecesOf(line, 'src/A.TS'));
  expect(pieces.map((it) => it.map(({ text }) => text).join(''))).toEqual(
    lines.map(({ text }) => text),
  );
  const changed = pieces.map((it) =>
    it.filter(({ isChanged }) => isChanged).map(({ text }) => text),
  );
  expect(changed).toEqual([['one'], ['two'], [], [], []]);
  expect(pieces[0][0]).toMatchObject({ text: 'const', syntax: 'keyword' });
});

test('a comment that only the old side opens does not colour the new side', () => {
  const [, , last] = linesOf(hunk('-/* gone', '+let a;', ' let b;'));
  expect(piecesOf(last, 'a.js')[0]).toMatchObject({ text: 'let', syntax: 'keyword' });
});

test.each([
  [true, ['file', 'thread', 'hunk', 'code', 'finding', 'code', 'draft']],
  [false, ['file', 'finding', 'thread', 'hunk', 'code', 'code', 'draft']],
])('notes follow their lines, and the rest lead the file (whole diff: %s)', (isWhole, kinds) => {
  const files = [file('a', [hunk('-old', '+new')], [{ line: -10 }])];
  const notes = {
    threads: [
      { path: 'a', line: 99 },
      { path: 'b', line: 20 },
    ],
    drafts: [{ path: 'a', line: 20 }],
  };
  const rows = rowsOf(files, { isSplit: false, isWhole, isFolded: () => false, ...notes });
  expect(rows.map(({ kind }) => kind)).toEqual(kinds);
  expect(new Set(rows.map(({ key }) => key)).size).toBe(rows.length);
});

test('a folder with one folder in it shares its row', () => {
  const rows = treeOf(['src/main/a/x.rs', 'src/main/y.rs', 'z.md'].map((path) => file(path)));
  expect(rows.map(({ name, depth }) => `${depth} ${name}`)).toEqual([
    '0 src/main/',
    '1 a/',
    '2 x.rs',
    '1 y.rs',
    '0 z.md',
  ]);
});
