/** What the forge says of a pull request, in a few words each. */

import type { CheckState, PullState, ReviewState } from '../../api/types';
import type { Tone } from '../../lib/tones';

export type Fact = [string, Tone];

const CHECKS: Record<CheckState, Fact> = {
  passing: ['CI passes', 'good'],
  pending: ['CI is running', 'neutral'],
  failing: ['CI fails', 'bad'],
};
const REVIEWS: Partial<Record<ReviewState, Fact>> = {
  commented: ['Commented', 'neutral'],
  approved: ['Approved', 'good'],
  changesRequested: ['Changes requested', 'warn'],
};

export function pullFacts({ checks, review, conflicts, isDraft }: PullState): Fact[] {
  const facts: (Fact | false | null | undefined)[] = [
    isDraft && ['Draft', 'neutral'],
    checks && CHECKS[checks],
    review && REVIEWS[review],
    conflicts && ['Conflicts', 'bad'],
  ];
  return facts.filter((fact) => Array.isArray(fact));
}
