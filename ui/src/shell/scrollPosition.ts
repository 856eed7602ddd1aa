/** Remembers how far each page was scrolled, for the Back button. */

import { router } from '../lib/router.svelte';

interface ScrollPosition {
  top: number;
  /** The address of the row that was opened. */
  row?: string;
}

/** By `router.visit`. */
const positions = new Map<number, ScrollPosition>();

/** Has Back return to where the page was scrolled, and to the row that was opened. */
export function restoreScrollOnBack(main: HTMLElement): () => void {
  const { visit } = router;
  const wanted = positions.get(visit);
  const listening = new AbortController();
  const options = { signal: listening.signal, passive: true };
  let isRestored = !wanted;

  // The page is short until its data has come.
  const growth = new ResizeObserver(() => {
    if (isRestored || !wanted) return;
    main.scrollTop = wanted.top;
    const links = [...main.querySelectorAll<HTMLAnchorElement>('a.row-link')];
    const row = links.find((link) => link.hash === wanted.row);
    row?.focus({ preventScroll: true });
    isRestored = Math.abs(main.scrollTop - wanted.top) < 1 && (!wanted.row || row !== undefined);
  });
  if (main.firstElementChild) growth.observe(main.firstElementChild);
  if (!wanted) main.scrollTop = 0;
  for (const kind of ['wheel', 'pointerdown', 'keydown'])
    addEventListener(kind, () => (isRestored = true), options);

  function remember({ target }: Event): void {
    if (!isRestored || router.visit !== visit) return;
    const row = target instanceof HTMLAnchorElement ? target.hash : undefined;
    positions.set(visit, { top: main.scrollTop, row });
  }
  main.addEventListener('scroll', remember, options);
  main.addEventListener('click', remember, options);

  return () => {
    listening.abort();
    growth.disconnect();
  };
}
