/** Cuts a line into pieces by its syntax and by its changed words. It is done when the line is first drawn. */

import { diffWordsWithSpace } from 'diff';
import { common, createLowlight } from 'lowlight';

import type { Line } from './lines';

export interface Piece {
  text: string;
  /** highlight.js's name for what it is, such as `keyword`. */
  syntax?: string;
  isChanged?: boolean;
}

type SyntaxNode = ReturnType<typeof highlighter.highlight>['children'][number];

const highlighter = createLowlight(common);
highlighter.registerAlias({ xml: ['svelte', 'vue'], bash: ['bats'], json: ['lock'] });

/** A hunk is coloured in blocks of this many lines, so that a huge one costs no more than a small one. */
const BLOCK_LINES = 200;
/** A longer line is most likely data, and is left plain. */
const MAX_LINE_CHARS = 1000;
const MAX_WORD_EDITS = 40;

const coloured = new WeakMap<Line, Piece[]>();

export function piecesOf(line: Line, path: string): Piece[] {
  if (!coloured.has(line)) colourBlockOf(line, path);
  return withChanges(coloured.get(line) ?? [{ text: line.text }], changedRanges(line));
}

function colourBlockOf({ siblings, place }: Line, path: string): void {
  const language = path.split(/[./]/).at(-1)?.toLowerCase() ?? '';
  if (!highlighter.registered(language)) return;
  const start = place - (place % BLOCK_LINES);
  const block = siblings
    .slice(start, start + BLOCK_LINES)
    .filter(({ text }) => text.length <= MAX_LINE_CHARS);
  // Each side is a text of its own: a comment that only the old one opens must not colour the new one.
  for (const otherSide of ['+', '-']) {
    const side = block.filter(({ sign }) => sign !== otherSide);
    const tree = highlighter.highlight(language, side.map(({ text }) => text).join('\n'));
    const pieces = byLine(tree.children.flatMap((node) => flattened(node)));
    side.forEach((line, index) => coloured.set(line, pieces[index] ?? []));
  }
}

function flattened(node: SyntaxNode, syntax?: string): Piece[] {
  if (node.type === 'text') return [{ text: node.value, syntax }];
  if (node.type !== 'element') return [];
  const [name] = (node.properties.className ?? []) as string[];
  return node.children.flatMap((child) => flattened(child, name?.replace('hljs-', '') ?? syntax));
}

function byLine(pieces: Piece[]): Piece[][] {
  const lines: Piece[][] = [[]];
  for (const piece of pieces)
    piece.text.split('\n').forEach((text, index) => {
      if (index) lines.push([]);
      if (text) lines.at(-1)?.push({ ...piece, text });
    });
  return lines;
}

/** Where `line` differs from its partner. Nowhere, if the two have too little in common for that to help. */
function changedRanges(line: Line): [number, number][] {
  const { partner, sign, text } = line;
  if (!partner || Math.max(text.length, partner.text.length) > MAX_LINE_CHARS) return [];
  const [before, after] = sign === '-' ? [text, partner.text] : [partner.text, text];
  const parts = diffWordsWithSpace(before, after, { maxEditLength: MAX_WORD_EDITS }) ?? [];
  const shared = parts
    .filter((part) => !part.added && !part.removed)
    .map((part) => part.value.trim());
  if (shared.join('').length * 4 < Math.min(before.trim().length, after.trim().length)) return [];

  const ranges: [number, number][] = [];
  let offset = 0;
  for (const { value, added, removed } of parts) {
    if (sign === '-' ? added : removed) continue;
    if (added || removed) ranges.push([offset, offset + value.length]);
    offset += value.length;
  }
  return ranges;
}

function withChanges(pieces: Piece[], ranges: [number, number][]): Piece[] {
  if (!ranges.length) return pieces;
  let offset = 0;
  return pieces.flatMap((piece) => {
    const [start, end] = [offset, (offset += piece.text.length)];
    const cuts = [start, ...ranges.flat().filter((cut) => start < cut && cut < end)];
    return cuts.map((cut, index) => ({
      ...piece,
      text: piece.text.slice(cut - start, (cuts[index + 1] ?? end) - start),
      isChanged: ranges.some(([from, to]) => from <= cut && cut < to),
    }));
  });
}
