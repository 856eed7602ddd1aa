/** Loads a run's transcript a page at a time, and limits how much of it stays in memory. */

import { api } from '../../api/routes';
import type { Page, RunId } from '../../api/types';
import { AsyncAction } from '../../lib/resource.svelte';

/** While following, older pages are let go past this, so that a long night's memory stays flat. */
const MAX_ENTRIES = 2000;

/** A stretch of a run's transcript that grows at either end. */
export class TranscriptReader {
  pages = $state.raw<Page[]>();
  reading = new AsyncAction();
  #isBehind = false;
  #isReadingEarlier = false;

  /** `isAtEnd` says whether the user is looking at the last entry. */
  constructor(
    private readonly run: RunId,
    private readonly isAtEnd: () => boolean,
  ) {}

  /** Calls that arrive during a reading become one more reading. */
  async catchUp(): Promise<void> {
    this.#isBehind = true;
    if (this.reading.isBusy) return;
    await this.reading.run(async () => {
      while (this.#isBehind && this.#hasRoom()) {
        this.#isBehind = false;
        const page = await api.transcript(this.run, { after: this.pages?.at(-1)?.end });
        this.#isBehind ||= page.more;
        if (!page.entries.length && this.pages) continue;
        const pages = [...(this.pages ?? []), page];
        this.pages = this.#isFollowing() ? newest(pages) : pages;
      }
    });
  }

  /** For when the user has scrolled: what had to wait is read once they are back at the end. */
  resumeIfBehind(): void {
    if (this.#isBehind && this.#hasRoom()) void this.catchUp();
  }

  async readEarlier(): Promise<void> {
    this.#isReadingEarlier = true;
    try {
      const page = await api.transcript(this.run, { before: this.pages?.[0]?.start });
      this.pages = [page, ...(this.pages ?? [])];
    } finally {
      this.#isReadingEarlier = false;
    }
  }

  #isFollowing(): boolean {
    return !this.#isReadingEarlier && this.isAtEnd();
  }

  /** Nothing is taken from a user who reads further up. New entries wait instead. */
  #hasRoom(): boolean {
    const count = this.pages?.reduce((all, page) => all + page.entries.length, 0) ?? 0;
    return count <= MAX_ENTRIES || this.#isFollowing();
  }
}

function newest(pages: Page[]): Page[] {
  let count = 0;
  const last = pages.findLastIndex((page) => (count += page.entries.length) > MAX_ENTRIES);
  return pages.slice(Math.max(0, last));
}
