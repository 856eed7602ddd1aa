/** Holds what is typed into a field of the Hours page until the worker has checked it. */

import { settings } from '../../lib/settings.svelte';

/** Asks for a value to be taken. `answered` gets the reason if it is refused. */
export type Submit<T> = (value: T, answered: (refusal?: string) => void) => void;

/** What a field shows until the worker has accepted it. No save goes through without it. */
export class PendingInput<T> {
  #typed = $state.raw<T>();
  #refusal = $state<string>();
  #path: () => string;
  #submit: Submit<T>;

  constructor(path: () => string, submit: Submit<T>) {
    this.#path = path;
    this.#submit = submit;
    $effect(() => {
      const own = path();
      return () => settings.pendingInputs.delete(own);
    });
  }

  /** `undefined` while the field shows the setting itself. */
  get value(): T | undefined {
    return settings.pendingInputs.has(this.#path()) ? this.#typed : undefined;
  }

  get refusal(): string | undefined {
    return this.value === undefined ? undefined : this.#refusal;
  }

  type(value: T): void {
    [this.#typed, this.#refusal] = [value, undefined];
    settings.pendingInputs.set(this.#path(), this.finish);
    if (settings.saving.failure?.code === 'invalid') settings.saving.failure = undefined;
  }

  finish = (): void => {
    const submitted = this.value;
    if (submitted === undefined) return;
    this.#submit(submitted, (refusal) => {
      if (submitted !== this.#typed) return;
      this.#refusal = refusal;
      if (refusal === undefined) this.drop();
    });
  };

  drop(): void {
    settings.pendingInputs.delete(this.#path());
  }
}
