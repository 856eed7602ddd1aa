/** Keeps the review that a person is writing until it is sent, also if they leave the page. */

import type { ChangeRequest, CommitId, LineComment, Run } from '../../api/types';

export class ReviewDraft {
  text = $state('');
  comments = $state<(LineComment & { commit: CommitId })[]>([]);
  /** Those that say something. */
  written = $derived(this.comments.filter(({ text }) => text.trim()));

  /** Call it while a component is set up. */
  constructor({ id, startedAt }: Pick<Run, 'id' | 'startedAt'>) {
    // Another home, such as the demo's, has a run with the same number.
    const key = `review ${id} ${startedAt}`;
    const stored = JSON.parse(localStorage.getItem(key) ?? '{}') as Partial<ReviewDraft>;
    [this.text, this.comments] = [stored.text ?? '', stored.comments ?? []];
    $effect(() => {
      if (this.isEmpty) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify({ text: this.text, comments: this.written }));
    });
  }

  get isEmpty(): boolean {
    return !this.text.trim() && !this.written.length;
  }

  /** The comment on that line of that commit, which is added if there is none. */
  commentOn(commit: CommitId, path: string, line: number): LineComment {
    const known = this.on(commit).find((it) => it.path === path && it.line === line);
    if (!known) this.comments.push({ commit, path, line, text: '' });
    return known ?? { path, line, text: '' };
  }

  on(commit: CommitId): LineComment[] {
    return this.comments.filter((it) => it.commit === commit);
  }

  remove(comment: LineComment): void {
    this.comments = this.comments.filter((it) => it !== comment);
  }

  request(commit: CommitId): ChangeRequest {
    // A line of an earlier commit may have moved, so such a comment says in words where it was.
    const earlier = this.written
      .filter((it) => it.commit !== commit)
      .map(
        (it) =>
          `On \`${it.path}\`, line ${Math.abs(it.line)} as of ${it.commit.slice(0, 10)}: ${it.text}`,
      );
    const text = [this.text.trim(), ...earlier].filter(Boolean).join('\n\n');
    return { commit, text, comments: this.written.filter((it) => it.commit === commit) };
  }

  clear(): void {
    [this.text, this.comments] = ['', []];
  }
}
