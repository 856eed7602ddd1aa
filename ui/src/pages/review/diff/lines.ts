/** Numbers the lines of a hunk, and pairs each removed line with the one that takes its place. */

import type { Hunk } from '../../../api/types';

export interface Line {
  sign: '+' | '-' | ' ';
  text: string;
  old?: number;
  new?: number;
  /** All the lines of its hunk, and its place among them. Syntax colours depend on those before it. */
  siblings: Line[];
  place: number;
  /** The line on the other side of a change. */
  partner?: Line;
  /** Whether it ends its file with no line break. */
  lacksLineEnd?: boolean;
}

/** As the API names a line: by its new number, or else by its old one made negative. */
export function signedNumber(line: Line): number {
  return line.new ?? -(line.old ?? 0);
}

const known = new WeakMap<Hunk, Line[]>();

/** The same hunk always gives the same objects, so that what is worked out for them can be kept. */
export function linesOf(hunk: Hunk): Line[] {
  const lines = known.get(hunk) ?? read(hunk);
  known.set(hunk, lines);
  return lines;
}

function read(hunk: Hunk): Line[] {
  const lines: Line[] = [];
  let [oldNumber, newNumber] = [hunk.oldStart, hunk.newStart];
  let removed: Line[] = [];
  let addedCount = 0;
  for (const raw of hunk.lines) {
    const last = lines.at(-1);
    if (raw.startsWith('\\')) {
      if (last) last.lacksLineEnd = true;
      continue;
    }
    const sign = raw.startsWith('+') ? '+' : raw.startsWith('-') ? '-' : ' ';
    const line: Line = { sign, text: raw.slice(1), siblings: lines, place: lines.length };
    if (sign !== '+') line.old = oldNumber++;
    if (sign !== '-') line.new = newNumber++;
    if (sign === ' ' || (sign === '-' && last?.sign !== '-')) [removed, addedCount] = [[], 0];
    if (sign === '-') removed.push(line);
    const partner = sign === '+' ? removed[addedCount++] : undefined;
    if (partner) [line.partner, partner.partner] = [partner, line];
    lines.push(line);
  }
  return lines;
}

/** The lines side by side: the old one on the left, and the new one on the right. */
export function sideBySide(lines: Line[]): [Line | undefined, Line | undefined][] {
  return lines.flatMap((line): [Line | undefined, Line | undefined][] => {
    if (line.sign === ' ') return [[line, line]];
    if (line.sign === '-') return [[line, line.partner]];
    return line.partner ? [] : [[undefined, line]];
  });
}
