/** Shows a form's error beside the field that caused it. */

import { getContext, setContext, untrack } from 'svelte';
import { SvelteSet } from 'svelte/reactivity';

import type { Failure } from '../api/http';

const KEY = Symbol('form');

/** A field's path also covers what is below it, and `*` in it stands for any place in a list. */
function covers(path: string, refused: string): boolean {
  const parts = refused.split('.');
  return path.split('.').every((part, index) => part === '*' || part === parts[index]);
}

/** Brings a refusal to the field that it is about. */
export class Form {
  #failure: () => Failure | undefined;
  #paths = new SvelteSet<string>();

  constructor(failure: () => Failure | undefined) {
    this.#failure = failure;
  }

  adviceFor(path: string): string | undefined {
    const field = this.#failure()?.field;
    return field && covers(path, field.path) ? field.advice : undefined;
  }

  /** A failure that no field on the page shows. */
  get otherFailure(): Failure | undefined {
    const isShown = [...this.#paths].some((path) => this.adviceFor(path) !== undefined);
    return isShown ? undefined : this.#failure();
  }

  /** Notes that a field is on the page, until the returned function is called. */
  addField(path: string): () => void {
    untrack(() => this.#paths.add(path));
    return () => this.#paths.delete(path);
  }
}

/** The fields in the calling component show the parts of `failure` that are theirs. */
export const provideForm = (failure: () => Failure | undefined): Form =>
  setContext(KEY, new Form(failure));

export const currentForm = (): Form | undefined => getContext<Form | undefined>(KEY);
