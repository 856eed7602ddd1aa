/** The names by which alerts and their channels are shown. */

import type { AlertKind, ChannelKind } from '../api/types';

/** For each event: what has happened, and a hint. */
export const EVENTS: Record<AlertKind, [string, string]> = {
  question: ['An agent has a question', 'Its ticket waits for your answer.'],
  failure: ['A run fails', 'With the ticket and the cause.'],
  token: ['A token is rejected', 'It has expired, or was revoked.'],
  keychain: ['The keychain is locked', 'Only if a token has not been read yet.'],
  hold: ['Work is held up', 'A repository, a login, the battery or the disk needs you.'],
  approval: ['An approval waits', 'A session needs your decision.'],
  evening: ['Working hours are near', 'What will run, and what would spoil the night.'],
  summary: ['Working hours end', 'One summary of what was done.'],
  catch_up: ['A catch-up begins', 'So that you can stop it.'],
  restart: ['The worker is restarted', 'After a crash.'],
};

/** For each kind of channel: its name, and where its address comes from. */
export const CHANNELS: Record<ChannelKind, [string, string]> = {
  ntfy: ['ntfy', 'Such as `https://ntfy.sh/TOPIC`. Choose a topic that nobody could guess.'],
  slack: ['Slack', 'The address of an incoming webhook, from your Slack app’s settings.'],
  discord: ['Discord', 'The address of a webhook, from the channel’s Integrations.'],
  webhook: ['Webhook', 'Each event is posted there as signed JSON.'],
};
