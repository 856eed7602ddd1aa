import { SvelteMap } from 'svelte/reactivity';

import { api, edit } from '../api/routes';
import type { Check, Findings, JsonValue, Plan, RepoDraft } from '../api/types';
import { Attempt } from '../lib/resource.svelte';

/** All that the wizard has been told. It is kept nowhere else until `finish`. */
export class Answers {
  source = $state('');
  repo = $state<RepoDraft>();
  findings = $state.raw<Findings>();
  token = $state('');
  trackerToken = $state('');
  /** `undefined` until it is typed or detected. */
  verify = $state<string>();
  relay = $state('');
  pairing = new Attempt();
  startsAtLogin = $state(false);
  /** The other settings, by their paths in the file. */
  settings = new SvelteMap<string, JsonValue>();
  /** What was found of the chosen agent. */
  agent = $state.raw<Check>();
  #abandoned = new AbortController();
  #located = '';
  #examined = $state('');

  /** Whether the findings are for the answers as they stand. */
  get isExamined(): boolean {
    return this.#examined === this.#access();
  }

  get failures(): Check[] {
    return this.findings?.checks.filter((check) => check.verdict === 'fail') ?? [];
  }

  async locate(): Promise<void> {
    if (this.#located === this.source && this.findings) return;
    this.repo = await api.locate({ source: this.source });
    // A token is for one host, and must not be tried on the next.
    [this.token, this.trackerToken, this.verify, this.findings] = ['', '', undefined, undefined];
    await this.examine();
    this.#located = this.source;
  }

  async examine(): Promise<void> {
    const access = this.#access();
    this.findings = await api.examine({ ...this.#plan(), edits: [] }, this.#abandoned.signal);
    this.#examined = access;
    this.verify ??= this.findings.likelyVerify ?? undefined;
  }

  /** Ends a check that is under way, and its git with it. */
  abandon(): void {
    this.#abandoned.abort();
  }

  async finish(): Promise<void> {
    await api.finishSetup(this.#plan());
    [this.token, this.trackerToken] = ['', ''];
    const [repo, relay] = [this.repo?.name, this.findings?.forge && this.relay.trim()];
    if (repo && relay) await this.pairing.run(() => api.pair(repo, { relay }));
  }

  #access(): string {
    return JSON.stringify([this.repo?.remote, this.repo?.forgeUrl, this.token]);
  }

  #plan(): Plan {
    if (!this.repo) throw new Error('no repository is chosen');
    return {
      repo: { ...this.repo, verify: [this.verify ?? ''] },
      token: this.token.trim() || null,
      trackerToken: this.trackerToken.trim() || null,
      edits: [...this.settings].map(([path, value]) => edit(path, value)),
    };
  }
}

export interface StepProps {
  answers: Answers;
  onback?: () => void;
  onnext: () => void;
}
