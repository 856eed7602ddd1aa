/** Arranges the files of a diff as the rows of a tree. */

import type { FileDiff } from '../../api/types';

export interface TreeRow {
  key: string;
  name: string;
  depth: number;
  /** A folder has none. */
  file?: FileDiff;
}

/** In the order of `files`. Folders that hold only one other folder share a row with it. */
export function treeOf(files: FileDiff[], folder = '', depth = 0): TreeRow[] {
  const groups = new Map<string, FileDiff[]>();
  for (const file of files) {
    // Up to the next slash, or else the whole name.
    const [start = ''] = /^[^/]*\/?/.exec(file.path.slice(folder.length)) ?? [];
    const group = groups.get(start) ?? [];
    groups.set(start, group);
    group.push(file);
  }
  return [...groups].flatMap(([name, inside]): TreeRow[] => {
    const key = folder + name;
    if (!name.endsWith('/')) return [{ key, name, depth, file: inside[0] }];
    const below = treeOf(inside, key, depth + 1);
    const [first, ...rest] = below;
    if (!first || first.file || rest.some((row) => row.depth === first.depth))
      return [{ key, name, depth }, ...below];
    return [
      { ...first, name: name + first.name, depth },
      ...rest.map((row) => ({ ...row, depth: row.depth - 1 })),
    ];
  });
}
