import { expect, test } from 'vitest';

import { readyToMerge, withThoseBelow } from '../../src/pages/result/choices';

const result = (id, depth, level = 'ready', actions = ['merge']) => ({
  id,
  depth,
  verdict: { level },
  actions,
  knownCommit: `c${id}`,
});
// 2 and 4 are both stacked on 1, and 3 on 2.
const report = [
  result(1, 0),
  result(2, 1, 'lookClosely'),
  result(3, 2),
  result(4, 1),
  result(5, 0, 'ready', []),
];

test('a result is not ready to merge above one that needs a look', () => {
  expect(readyToMerge(report).map(({ id }) => id)).toEqual([1, 4]);
});

test('a merge takes what a result is stacked on, and nothing that is only beside it', () => {
  const commits = (...places) =>
    withThoseBelow(
      places.map((place) => report[place]),
      report,
    ).map(({ commit }) => commit);
  expect(commits(2)).toEqual(['c1', 'c2', 'c3']);
  expect(commits(3, 4)).toEqual(['c1', 'c4']);
});
