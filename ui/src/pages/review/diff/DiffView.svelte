<!-- @component A diff with its findings, threads and unsent comments in place, and a cursor for the keyboard. -->
<script lang="ts">
  import { tick } from 'svelte';
  import { SvelteMap } from 'svelte/reactivity';
  import { Virtualizer, type VirtualizerHandle } from 'virtua/svelte';

  import type { CommitId, FileDiff, LineComment, ReviewThread } from '../../../api/types';
  import { runShortcut } from '../../../lib/keys';
  import FindingText from '../../run/FindingText.svelte';
  import type { ReviewDraft } from '../draft.svelte';
  import Thread from '../Thread.svelte';
  import CodeLine from './CodeLine.svelte';
  import DraftComment from './DraftComment.svelte';
  import FileHeader from './FileHeader.svelte';
  import { signedNumber, type Line } from './lines';
  import { draftKey, fileKey, rowsOf, type Row } from './rows';

  interface Props {
    commit: CommitId;
    files: FileDiff[];
    threads: ReviewThread[];
    draft: ReviewDraft;
    isSplit: boolean;
    /** Whether it is the whole diff, and not only what is new. */
    isWhole: boolean;
    takesComments: boolean;
  }

  let { commit, files, threads, draft, isSplit, isWhole, takesComments }: Props = $props();

  const LINE_HEIGHT = 20;
  /** What the person has folded or unfolded. */
  const folds = new SvelteMap<string, boolean>();
  const rows = $derived(
    rowsOf(files, { isSplit, isWhole, isFolded, threads, drafts: draft.on(commit) }),
  );
  const digits = $derived(
    String(files.flatMap((file) => file.hunks).reduce(highestNumber, 10)).length,
  );

  let list = $state<VirtualizerHandle>();
  let scroller = $state<HTMLElement>();
  let cursorKey = $state<string>();
  let editedKey = $state<string>();
  const cursor = $derived(rows.findIndex(({ key }) => key === cursorKey));
  const edited = $derived(editedKey ? rows.findIndex(({ key }) => key === editedKey) : -1);

  function highestNumber(highest: number, hunk: FileDiff['hunks'][number]): number {
    return Math.max(highest, Math.max(hunk.oldStart, hunk.newStart) + hunk.lines.length);
  }

  function isFolded({ path, isGenerated, findings }: FileDiff): boolean {
    const hasNotes = findings.length > 0 || threads.some((thread) => thread.path === path);
    return folds.get(path) ?? (isGenerated && !hasNotes);
  }

  /** Unfolds a file, and scrolls to it or to its first finding. */
  export async function show(path: string, atFinding = false): Promise<void> {
    folds.set(path, false);
    await tick();
    const finding = rows.findIndex(
      (row) => atFinding && row.kind === 'finding' && row.file.path === path,
    );
    if (finding > 0) moveTo(finding - 1, 'center');
    else
      moveTo(
        rows.findIndex(({ key }) => key === fileKey(path)),
        'start',
      );
  }

  function moveTo(place: number, align: 'start' | 'center' | 'nearest'): void {
    if (!rows[place]) return;
    cursorKey = rows[place].key;
    list?.scrollToIndex(place, { align });
    scroller?.focus({ preventScroll: true });
  }

  /** From the cursor, or from the top of the view if the cursor has been scrolled out of it. */
  function moveToNext(
    step: 1 | -1,
    isWanted: (row: Row) => boolean,
    align: 'start' | 'nearest',
  ): void {
    const top = list?.getScrollOffset() ?? 0;
    const [first = 0, last = 0] = [top, top + (list?.getViewportSize() ?? 0)].map((it) =>
      list?.findItemIndex(it),
    );
    const margin = last - first;
    const from =
      cursor >= 0 && first - margin <= cursor && cursor <= last + margin ? cursor : first - step;
    const isBeyond = (row: Row, place: number): boolean =>
      (place - from) * step > 0 && isWanted(row);
    moveTo(step > 0 ? rows.findIndex(isBeyond) : rows.findLastIndex(isBeyond), align);
  }

  function toggleFold(file: FileDiff): void {
    folds.set(file.path, !isFolded(file));
    cursorKey = fileKey(file.path);
  }

  function takesComment(line: Line | undefined): line is Line {
    return takesComments && line !== undefined && (isWhole || line.sign !== '-');
  }

  function comment(row: Row, line: number): void {
    [cursorKey, editedKey] = [row.key, draftKey(draft.commentOn(commit, row.file.path, line))];
  }

  function commentAtCursor(): void {
    const row = rows[cursor];
    const line = row?.kind === 'code' ? row.cells.findLast(takesComment) : undefined;
    if (row && line) comment(row, signedNumber(line));
  }

  function endComment(it: LineComment): void {
    editedKey = undefined;
    scroller?.focus({ preventScroll: true });
    if (!it.text.trim()) draft.remove(it);
  }

  function onkeydown(event: KeyboardEvent): void {
    const isStop = ({ kind }: Row): boolean => kind === 'code' || kind === 'file';
    const isFile = ({ kind }: Row): boolean => kind === 'file';
    runShortcut(event, {
      j: () => moveToNext(1, isStop, 'nearest'),
      k: () => moveToNext(-1, isStop, 'nearest'),
      n: () => moveToNext(1, isFile, 'start'),
      p: () => moveToNext(-1, isFile, 'start'),
      f: () => rows[cursor] && toggleFold(rows[cursor].file),
      c: commentAtCursor,
    });
  }

  /** What a screen reader says of the cursor's row. */
  function inWords(row: Row | undefined): string {
    const line = row?.kind === 'code' ? row.cells.findLast(Boolean) : undefined;
    const change = line && { '+': 'Added line', '-': 'Removed line', ' ': 'Line' }[line.sign];
    return line ? `${change} ${line.new ?? line.old}: ${line.text}` : (row?.file.path ?? '');
  }
</script>

<svelte:window {onkeydown} />

<!-- svelte-ignore a11y_no_noninteractive_tabindex -->
<div
  class="diff"
  role="region"
  aria-label="Diff"
  tabindex="0"
  style:--number-width="{digits + 1.5}ch"
  bind:this={scroller}
>
  <!-- A new comment's box is shown before it is measured, or it could not take the focus. -->
  <Virtualizer
    data={rows}
    getKey={(row) => row.key}
    itemSize={LINE_HEIGHT}
    keepMounted={edited < 0 ? [] : [edited]}
    itemProps={({ item }) => (item.kind === 'draft' ? { style: { visibility: 'visible' } } : {})}
    bind:this={list}
  >
    {#snippet children(row)}
      <div class={[row.kind, { cursor: row.key === cursorKey }]}>
        {#if row.kind === 'code'}
          {#each row.cells as line, side (side)}
            <CodeLine
              {line}
              path={row.file.path}
              numbers={isSplit ? [side ? 'new' : 'old'] : ['old', 'new']}
              oncomment={takesComment(line) ? (number) => comment(row, number) : undefined}
            />
          {/each}
        {:else if row.kind === 'file'}
          <FileHeader
            file={row.file}
            isFolded={row.isFolded}
            ontoggle={() => toggleFold(row.file)}
          />
        {:else if row.kind === 'hunk'}
          <p class="clip">
            Line {Math.max(1, row.hunk.newStart)}{row.hunk.heading
              ? `, in ${row.hunk.heading}`
              : ''}
          </p>
        {:else if row.kind === 'remark'}
          <p class="muted small">{row.text}</p>
        {:else}
          <div class="note panel">
            {#if row.kind === 'finding'}
              <FindingText finding={row.finding} />
            {:else if row.kind === 'thread'}
              <Thread thread={row.thread} />
            {:else}
              <DraftComment
                comment={row.comment}
                wantsFocus={row.key === editedKey}
                oninput={(text) => (row.comment.text = text)}
                ondone={() => endComment(row.comment)}
              />
            {/if}
          </div>
        {/if}
      </div>
    {/snippet}
  </Virtualizer>
</div>
<p class="unseen" aria-live="polite">{inWords(rows[cursor])}</p>

<style>
  .diff {
    flex: 1;
    min-height: 0;
    overflow-y: auto;
    background: var(--surface);
    outline-offset: -2px;
  }
  .diff:has(.cursor) {
    outline: none;
  }
  .code {
    display: flex;
  }
  .cursor {
    position: relative;
  }
  .cursor::after {
    content: '';
    position: absolute;
    inset: 0;
    box-shadow:
      inset 3px 0 var(--accent-solid),
      inset 0 0 0 1px var(--accent-solid);
    pointer-events: none;
  }
  .hunk {
    padding: 2px 14px;
    background: var(--accent-wash);
    color: var(--muted);
    font-size: 12px;
  }
  .remark,
  .finding,
  .thread,
  .draft {
    padding: 8px 14px;
    background: var(--canvas);
  }
  .note {
    max-width: 720px;
    padding: 10px 12px;
  }
</style>
