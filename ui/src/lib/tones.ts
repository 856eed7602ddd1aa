/** The colours and the names by which states, verdicts and stages are shown. */

import type {
  Finding,
  FindingKind,
  RunStatus,
  Stage,
  State,
  Verdict,
  VerdictLevel,
} from '../api/types';

export type Tone = 'neutral' | 'accent' | 'good' | 'warn' | 'bad';

export const STATUS_TONES: Record<RunStatus, Tone> = {
  running: 'accent',
  waiting: 'warn',
  shipped: 'good',
  sliced: 'good',
  reported: 'good',
  asked: 'warn',
  failed: 'bad',
  deferred: 'warn',
  cancelled: 'neutral',
};

export const STATE_TONES: Record<State, Tone> = {
  idle: 'accent',
  working: 'good',
  quiet: 'neutral',
  paused: 'warn',
  needsAttention: 'bad',
};

export const VERDICT_TONES: Record<Verdict, Tone> = { pass: 'good', warn: 'warn', fail: 'bad' };

/** The words and the colour of a result's verdict. */
export const RESULT_VERDICTS: Record<VerdictLevel, { name: string; tone: Tone }> = {
  ready: { name: 'Ready', tone: 'good' },
  lookClosely: { name: 'Look closely', tone: 'warn' },
  blocked: { name: 'Blocked', tone: 'bad' },
};

export const STAGE_NAMES: Record<Stage, string> = {
  setup: 'Set-up',
  implement: 'Agent',
  commit: 'Commit',
  verify: 'Checks',
  prove: 'Proof',
  review: 'Review',
  publish: 'Deliver',
};

/** Findings that only say what Nightjar has tidied. */
const HOUSEKEEPING: FindingKind[] = ['debrisLeftOut', 'restored'];

export function toneOfFinding({ kind, blocking }: Finding): Tone {
  return blocking ? 'bad' : HOUSEKEEPING.includes(kind) ? 'neutral' : 'warn';
}
