/** Turns the wizard's answer about a token into what the worker is sent. */

import type { TokenFrom, TokenNeed } from '../api/types';

export type TokenSource = 'keychain' | 'variable' | 'command';

/** What the wizard has been told about one host's token. */
export interface TokenAnswer {
  /** `undefined` until the user chooses. */
  source?: TokenSource;
  /** The token itself. */
  secret: string;
  variable: string;
  command: string;
}

export const noToken = (): TokenAnswer => ({ secret: '', variable: '', command: '' });

export function sourceOf(answer: TokenAnswer, need?: TokenNeed | null): TokenSource {
  return answer.source ?? (need?.hasKeychain === false ? 'command' : 'keychain');
}

/** Only the field that is on show counts. */
export function toSend(answer: TokenAnswer): { token: string | null; from: TokenFrom | null } {
  const [secret, variable, command] = [answer.secret, answer.variable, answer.command];
  if (answer.source === 'variable')
    return { token: null, from: variable.trim() ? { variable } : null };
  if (answer.source === 'command')
    return { token: null, from: command.trim() ? { command } : null };
  return { token: secret.trim() || null, from: null };
}

export const isGiven = (answer: TokenAnswer): boolean =>
  Object.values(toSend(answer)).some(Boolean);
