/** Lays a diff out as one flat list, of which only the rows in view are drawn. */

import type { FileDiff, Hunk, LineComment, PinnedFinding, ReviewThread } from '../../../api/types';
import { linesOf, sideBySide, signedNumber, type Line } from './lines';

type Content =
  | { kind: 'file'; isFolded: boolean }
  | { kind: 'remark'; text: string }
  | { kind: 'hunk'; hunk: Hunk }
  /** One line, or two that stand side by side. */
  | { kind: 'code'; cells: (Line | undefined)[] }
  | { kind: 'finding'; finding: PinnedFinding }
  | { kind: 'thread'; thread: ReviewThread }
  | { kind: 'draft'; comment: LineComment };

export type Row = Content & { key: string; file: FileDiff };

export interface Layout {
  isSplit: boolean;
  /** Whether the old side is the pull request's base. Only then do its line numbers mean anything elsewhere. */
  isWhole: boolean;
  isFolded: (file: FileDiff) => boolean;
  threads: ReviewThread[];
  drafts: LineComment[];
}

export const fileKey = (path: string): string => `file ${path}`;
export const draftKey = ({ path, line }: LineComment): string => `draft ${line} ${path}`;

export function rowsOf(files: FileDiff[], layout: Layout): Row[] {
  return files.flatMap((file) => {
    const isFolded = layout.isFolded(file);
    const header: Row = { kind: 'file', isFolded, key: fileKey(file.path), file };
    return isFolded ? [header] : [header, ...bodyOf(file, layout)];
  });
}

function bodyOf(file: FileDiff, layout: Layout): Row[] {
  const { path } = file;
  const notes = notesOf(file, layout);
  const rows: Row[] = [];
  for (const hunk of file.hunks) {
    rows.push({ kind: 'hunk', hunk, key: `hunk ${hunk.oldStart} ${hunk.newStart} ${path}`, file });
    const lines = linesOf(hunk);
    for (const cells of layout.isSplit ? sideBySide(lines) : lines.map((line) => [line])) {
      const numbers = cells.flatMap((line) => (line ? signedNumber(line) : []));
      rows.push({ kind: 'code', cells, key: `line ${numbers[0]} ${path}`, file });
      for (const number of numbers.filter((it) => layout.isWhole || it > 0)) {
        rows.push(...(notes.get(number) ?? []));
        notes.delete(number);
      }
    }
  }
  // What belongs to no line of the diff stands at the top of its file.
  const unplaced = [...notes.values()].flat();
  if (!file.hunks.length)
    rows.push({ kind: 'remark', text: whyNoLines(file), key: `remark ${path}`, file });
  return [...unplaced, ...rows];
}

/** The findings, the threads and the unsent comments of a file, by their lines. */
function notesOf(file: FileDiff, { threads, drafts }: Layout): Map<number | null, Row[]> {
  const notes = new Map<number | null, Row[]>();
  const add = (line: number | null, key: string, content: Content): unknown =>
    notes.set(line, [...(notes.get(line) ?? []), { ...content, key, file }]);
  file.findings.forEach((finding, place) =>
    add(finding.line, `finding ${place} ${file.path}`, { kind: 'finding', finding }),
  );
  threads.forEach(
    (thread, place) =>
      thread.path === file.path && add(thread.line, `thread ${place}`, { kind: 'thread', thread }),
  );
  for (const comment of drafts)
    if (comment.path === file.path)
      add(comment.line, draftKey(comment), { kind: 'draft', comment });
  return notes;
}

function whyNoLines({ lines }: FileDiff): string {
  if (!lines) return 'This file is binary, or too large to show.';
  return lines[0] + lines[1] ? 'This file changes too many lines to show.' : 'No line is changed.';
}
