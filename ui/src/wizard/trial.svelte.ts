/** Follows the one run of a new repository's set-up and checks. */

import { readEvents } from '../api/http';
import { api } from '../api/routes';
import type { CommandRole, Plan, TrialEvent, TrialFailure } from '../api/types';

export interface TriedCommand {
  role: CommandRole;
  command: string;
  state: 'waiting' | 'running' | 'passed' | 'failed';
  /** The latest that it has printed, while it runs. */
  line?: string;
  failure?: TrialFailure;
}

export class Trial {
  commands = $state<TriedCommand[]>([]);
  isOver = $state(false);
  /** Why no command could be run, or why the trial ended early. */
  trouble = $state<string>();
  #aborter = new AbortController();

  constructor({ setup, verify }: { setup: string[]; verify: string[] }) {
    const waiting =
      (role: CommandRole) =>
      (command: string): TriedCommand => ({ role, command: command.trim(), state: 'waiting' });
    this.commands = [...setup.map(waiting('setup')), ...verify.map(waiting('check'))];
  }

  static async start(plan: Plan, signal: AbortSignal): Promise<Trial> {
    const trial = new Trial(plan.repo);
    signal.addEventListener('abort', () => trial.stop());
    const response = await api.trial(plan, trial.#aborter.signal);
    void trial.#follow(response);
    return trial;
  }

  get failed(): TriedCommand[] {
    return this.commands.filter(({ state }) => state === 'failed');
  }

  stop(): void {
    this.#aborter.abort();
  }

  take(event: TrialEvent): void {
    const running = this.commands.find(({ state }) => state === 'running');
    if (event.type === 'began') {
      const alike = this.commands.filter(
        (it) => it.role === event.role && it.command === event.command,
      );
      const began = alike.find(({ state }) => state === 'waiting') ?? alike[0];
      if (began) Object.assign(began, { state: 'running', line: undefined, failure: undefined });
    } else if (event.type === 'printed') {
      if (running) running.line = event.text;
    } else if (event.type === 'ended') {
      const { failure } = event;
      if (running)
        Object.assign(running, { state: failure ? 'failed' : 'passed', line: undefined, failure });
    } else {
      this.#end(event.type === 'broke' ? event.reason : undefined);
    }
  }

  async #follow(response: Response): Promise<void> {
    const onevent = (event: unknown): void => this.take(event as TrialEvent);
    await readEvents(response, this.#aborter.signal, onevent).catch(() => undefined);
    if (!this.isOver) this.#end('the trial was stopped before its end');
  }

  #end(trouble: string | undefined): void {
    [this.isOver, this.trouble] = [true, trouble];
    for (const tried of this.commands) if (tried.state === 'running') tried.state = 'waiting';
  }
}
