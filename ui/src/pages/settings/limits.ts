/** The labels and hints of the limits that the Settings page and the wizard show. */

import type { JsonValue, Values } from '../../api/types';

export interface Limit {
  path: keyof Values;
  label: string;
  hint: string;
}

export const SPENDING_CAPS: Limit[] = [
  {
    path: 'worker.max_usd_per_run',
    label: 'Dollars for one run',
    hint: 'As the agent reports it, or on a metered key as Nightjar estimates it.',
  },
  {
    path: 'worker.max_usd_per_day',
    label: 'Dollars in 24 hours',
    hint: 'The daily budget. No run starts once it is spent.',
  },
  {
    path: 'worker.max_runs_per_day',
    label: 'Runs in 24 hours',
    hint: 'This binds every agent, whatever it reports.',
  },
  { path: 'worker.agent_timeout', label: 'Time for one run', hint: 'Such as `45m` or `2h`.' },
];

export const RUNS_AT_ONCE: Limit = {
  path: 'worker.max_concurrency',
  label: 'Runs at once',
  hint: 'Each has a worktree of its own.',
};

export const PATIENCE_LIMITS: Limit[] = [
  {
    path: 'worker.max_fix_rounds',
    label: 'Rounds to fix a check',
    hint: 'How often a failed check goes back to the agent.',
  },
  {
    path: 'worker.silence_timeout',
    label: 'Longest silence',
    hint: 'An agent that prints nothing for this long is stopped.',
  },
];

export const CONNECTION_LIMITS: Limit[] = [
  {
    path: 'defaults.poll_interval',
    label: 'Seconds between looks',
    hint: 'How often tickets are read in working hours.',
  },
  {
    path: 'workspace.dashboard_port',
    label: 'Dashboard port',
    hint: 'On this machine only. 0 takes any free one.',
  },
];

export const PULL_REQUEST_LIMITS: Limit[] = [
  {
    path: 'pull_requests.mention',
    label: 'Name to mention',
    hint: 'After an @, on any pull request. Empty turns mentions off.',
  },
  {
    path: 'pull_requests.max_stack_depth',
    label: 'Depth of a stack',
    hint: 'How many unmerged pull requests a ticket may build on. 0 turns stacks off.',
  },
];

export const ROUND_LIMITS: Limit[] = [
  {
    path: 'pull_requests.max_review_rounds',
    label: 'Rounds for reviews',
    hint: 'For each pull request. 0 turns them off.',
  },
  {
    path: 'pull_requests.max_ci_rounds',
    label: 'Rounds for failed checks',
    hint: 'The log goes to the agent.',
  },
  {
    path: 'pull_requests.max_conflict_rounds',
    label: 'Rounds for conflicts',
    hint: 'The base is merged in, and nothing is force-pushed.',
  },
];

export const DELEGATION_LIMITS: Limit[] = [
  {
    path: 'delegation.max_depth',
    label: 'Levels of delegation',
    hint: 'Below the session that has the ticket.',
  },
  { path: 'delegation.max_children', label: 'Children at once', hint: 'Of one session.' },
  {
    path: 'delegation.max_sessions',
    label: 'Sessions for one ticket',
    hint: 'Reviewers are not counted.',
  },
];

export const MACHINE_LIMITS: Limit[] = [
  {
    path: 'worker.min_battery_percent',
    label: 'Least battery, in percent',
    hint: 'Below this, no run starts until the machine is plugged in.',
  },
  {
    path: 'worker.min_free_disk_mb',
    label: 'Least free disk, in MiB',
    hint: 'Below this, no run starts.',
  },
];

export const CACHE_LIMIT = {
  path: 'worker.max_caches_mb',
  label: 'Caches for one repository, in MiB',
  hint: 'Past this, they are cleared after a run.',
} as const satisfies Limit;

export const KEEP_AWAKE = {
  path: 'worker.keep_awake',
  label: 'Keep this machine awake',
  hint: 'On mains power, from four hours before the working hours. A closed lid still sends a laptop to sleep.',
} as const satisfies Limit;

export const EVENING_CHECK = {
  path: 'evening.before',
  label: 'Time before the working hours',
  hint: 'One message then says what will run, and what would spoil the night.',
} as const satisfies Limit;

export const EVENING_QUESTIONS = {
  path: 'evening.ask_questions',
  label: 'Ask questions in the evening',
  hint: 'An agent reads the night’s tickets while you are awake. Each costs a short run.',
} as const satisfies Limit;

/** What is not a number goes to the worker as it was typed, and the worker says what is wrong. */
export function parseLimit(text: string, like: JsonValue): string | number {
  return typeof like === 'number' && /^\s*\d+(\.\d+)?\s*$/.test(text) ? Number(text) : text;
}
