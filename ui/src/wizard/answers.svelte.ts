/** Holds the set-up wizard's answers, has the worker check them, and keeps them across a reload. */

import { SvelteMap } from 'svelte/reactivity';

import { api, edit } from '../api/routes';
import type { Check, Findings, JsonValue, Plan, RepoDraft } from '../api/types';
import { AsyncAction } from '../lib/resource.svelte';
import { noToken, toSend, type TokenAnswer } from './token';

const STORAGE_KEY = 'wizard';
/** The indexes of the steps that ask for the two tokens. */
const STEPS_OF_TOKENS = [
  ['token', 1],
  ['trackerToken', 2],
] as const;

interface StoredAnswers {
  answers: Partial<Answers>;
  tokens: [TokenAnswer, TokenAnswer];
  stepOfSecret?: number;
  settings: [string, JsonValue][];
}

const withoutSecret = (answer: TokenAnswer): TokenAnswer => ({
  ...noToken(),
  source: answer.source,
  ...toSend(answer).from,
});

/** All that the wizard has been told. The worker keeps none of it until `finish`. */
export class Answers {
  /** The step that is on show. */
  step = $state(0);
  source = $state('');
  repo = $state<RepoDraft>();
  findings = $state.raw<Findings>();
  token = $state(noToken());
  trackerToken = $state(noToken());
  /** Whether a reload has dropped a token that was pasted. */
  hasLostToken = $state(false);
  /** `undefined` until they are typed or detected. */
  setup = $state.raw<string[]>();
  verify = $state<string>();
  /** As they are typed, with commas in the lists. */
  conventions = $state<Record<'branch' | 'labels' | 'reviewers', string>>();
  signsOff = $state(false);
  /** For a custom agent. `undefined` while one of the list is chosen. */
  agentCommand = $state<string>();
  relay = $state('');
  pairing = new AsyncAction();
  startsAtLogin = $state(false);
  /** The other settings, by their paths in the file. */
  settings = new SvelteMap<string, JsonValue>();
  /** What was found of the chosen agent. */
  agent = $state.raw<Check>();
  #aborter = new AbortController();
  #located = $state('');
  #latestCheckId = 0;
  /** Only these are remembered: what the worker refuses may be a token in the wrong field. */
  #acceptedSources = $state.raw<StoredAnswers['tokens']>([noToken(), noToken()]);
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
    [this.token, this.trackerToken] = [noToken(), noToken()];
    [this.setup, this.verify, this.findings] = [undefined, undefined, undefined];
    [this.conventions, this.signsOff] = [undefined, false];
    await this.examine();
    this.#located = this.source;
  }

  /** With `createLabel`, that label is made in the tracker first. */
  async examine(createLabel: string | null = null): Promise<void> {
    const [access, checkId] = [this.#access(), ++this.#latestCheckId];
    const plan = { ...this.#plan(), createLabel, edits: [] };
    // A later step asks for it, and shows why it is refused.
    plan.repo.branch = null;
    const sources: StoredAnswers['tokens'] = [
      withoutSecret(this.token),
      withoutSecret(this.trackerToken),
    ];
    const findings = await api.examine(plan, this.#aborter.signal);
    if (checkId !== this.#latestCheckId) return;
    [this.findings, this.#examined, this.#acceptedSources] = [findings, access, sources];
    if (findings.likelySetup.length) this.setup ??= findings.likelySetup;
    this.verify ??= findings.likelyVerify ?? undefined;
    if (findings.defaultBranch)
      this.conventions ??= {
        branch: findings.likelyBranch,
        labels: findings.likelyLabels.join(', '),
        reviewers: findings.likelyReviewers.join(', '),
      };
  }

  /** Keeps the answers for a reload of the page. A browser may write them to disk, so no token is kept. */
  store(): void {
    const { step, repo, findings, setup, verify, agentCommand, relay, agent } = this;
    const answers = { step, repo, findings, setup, verify, agentCommand, relay, agent };
    const { conventions, signsOff, startsAtLogin } = this;
    const kept: StoredAnswers = {
      answers: { ...answers, conventions, signsOff, startsAtLogin, source: this.#located },
      tokens: this.#acceptedSources,
      stepOfSecret: STEPS_OF_TOKENS.find(([name]) => toSend(this[name]).token)?.[1],
      settings: [...this.settings],
    };
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(kept));
  }

  static clearStored(): void {
    sessionStorage.removeItem(STORAGE_KEY);
  }

  /** If a token was pasted, the answers lead back to the step that asks for it. */
  static restore(): Answers | undefined {
    const stored = sessionStorage.getItem(STORAGE_KEY);
    if (!stored) return undefined;
    const kept = JSON.parse(stored) as StoredAnswers;
    const answers = Object.assign(new Answers(), kept.answers);
    kept.settings.forEach(([path, value]) => answers.settings.set(path, value));
    [answers.token, answers.trackerToken] = answers.#acceptedSources = kept.tokens;
    answers.#located = answers.source;
    answers.hasLostToken = kept.stepOfSecret !== undefined;
    answers.step = Math.min(answers.step, kept.stepOfSecret ?? Infinity);
    if (!answers.hasLostToken) answers.#examined = answers.#access();
    return answers;
  }

  /** Ends a check that is under way, and its git with it. */
  abort(): void {
    this.#aborter.abort();
  }

  async finish(): Promise<void> {
    await api.finishSetup(this.#plan());
    [this.token, this.trackerToken] = [noToken(), noToken()];
    const [repo, relay] = [this.repo?.name, this.findings?.forge && this.relay.trim()];
    if (repo && relay) await this.pairing.run(() => api.pair(repo, { relay }));
  }

  #access(): string {
    return JSON.stringify([this.repo?.remote, this.repo?.forgeUrl, toSend(this.token)]);
  }

  #plan(): Plan {
    if (!this.repo) throw new Error('no repository is chosen');
    const [forge, tracker] = [toSend(this.token), toSend(this.trackerToken)];
    return {
      repo: {
        ...this.repo,
        setup: this.setup ?? [],
        verify: [this.verify ?? ''],
        caches: this.findings?.likelyCaches ?? [],
        branch: this.conventions?.branch ?? null,
        signOff: this.signsOff,
        labels: this.conventions?.labels.split(',') ?? [],
        reviewers: this.conventions?.reviewers.split(',') ?? [],
      },
      token: forge.token,
      tokenFrom: forge.from,
      trackerToken: tracker.token,
      trackerTokenFrom: tracker.from,
      createLabel: null,
      agentCommand: this.agentCommand ?? null,
      edits: [...this.settings].map(([path, value]) => edit(path, value)),
    };
  }
}

export interface StepProps {
  answers: Answers;
  onback?: () => void;
  onnext: () => void;
}
