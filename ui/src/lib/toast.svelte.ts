/** Holds the one short message that is shown over the page. */

import { Failure } from '../api/http';
import type { Tone } from './tones';

const SHOWN_MS = 6000;
const UNDO_SHOWN_MS = 15_000;

class Toast {
  current = $state.raw<{ text: string; tone: Tone; undo?: () => Promise<unknown> }>();
  #timer?: number;

  /** A failure stays until it is closed or replaced, or until its cause may have gone. */
  show(text: string, tone: Tone = 'good'): void {
    clearTimeout(this.#timer);
    this.current = { text, tone };
    if (tone !== 'bad') this.#timer = setTimeout(this.close, SHOWN_MS);
  }

  showFailure = (thrown: unknown): void => this.show(Failure.from(thrown).message, 'bad');

  showWithUndo(text: string, undo: () => Promise<unknown>): void {
    clearTimeout(this.#timer);
    this.current = { text, tone: 'good', undo };
    this.#timer = setTimeout(this.close, UNDO_SHOWN_MS);
  }

  close = (): void => {
    this.current = undefined;
  };
}

export const toast = new Toast();
