/** The kinds of outcome, in the order and the colours in which the charts stack them. */

import type { OutcomeCounts } from '../../api/types';

export const KINDS: { key: keyof OutcomeCounts; name: string; colour: string }[] = [
  { key: 'mergedUntouched', name: 'Merged untouched', colour: 'var(--good)' },
  { key: 'mergedAfterRounds', name: 'Merged after rounds', colour: 'var(--accent-solid)' },
  { key: 'open', name: 'Still open', colour: 'var(--line-strong)' },
  { key: 'branches', name: 'Left as a branch', colour: 'var(--muted)' },
  { key: 'closed', name: 'Closed', colour: 'var(--warn)' },
  { key: 'failed', name: 'Failed', colour: 'var(--bad)' },
];

export function totalOf(counts: OutcomeCounts): number {
  return KINDS.reduce((total, { key }) => total + counts[key], 0);
}

export function inWords(counts: OutcomeCounts): string {
  const present = KINDS.filter(({ key }) => counts[key]);
  return (
    present.map(({ key, name }) => `${counts[key]} ${name.toLowerCase()}`).join(', ') || 'nothing'
  );
}
