/** Which results go into a merge. The report lists a stack in one piece, from the bottom up. */

import type { CommitId, ReportResult } from '../../api/types';

/** A result as it was when the person chose to merge it, with the commit that they have seen. */
export interface Chosen {
  result: ReportResult;
  commit: CommitId;
}

export const canMerge = ({ actions }: ReportResult): boolean => actions.includes('merge');

/** Those whose verdict is "ready", unless they are stacked on one that is not. */
export function readyToMerge(report: ReportResult[]): ReportResult[] {
  const isReady = (result: ReportResult): boolean =>
    result.verdict?.level === 'ready' && canMerge(result);
  return report.filter((result) => [result, ...below(result, report)].every(isReady));
}

/** `wanted` and what they are stacked on, which has to be merged first, in the report's order. */
export function withThoseBelow(wanted: ReportResult[], report: ReportResult[]): Chosen[] {
  const ids = new Set(
    [...wanted, ...wanted.flatMap((it) => below(it, report))].map(({ id }) => id),
  );
  const needed = report.filter((result) => ids.has(result.id) && canMerge(result));
  return needed.flatMap((result) =>
    result.knownCommit ? { result, commit: result.knownCommit } : [],
  );
}

function below({ id, depth }: ReportResult, report: ReportResult[]): ReportResult[] {
  const place = report.findIndex((it) => it.id === id);
  const earlier = report.filter((_, other) => other < place);
  return Array.from({ length: depth }).flatMap(
    (_, level) => earlier.findLast((it) => it.depth === level) ?? [],
  );
}
