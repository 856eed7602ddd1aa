/** Brings an element into view, even if it is folded away or in a part of the page that is hidden. */

import { tick } from 'svelte';
import type { Attachment } from 'svelte/attachments';
import { on } from 'svelte/events';

const EVENT = 'reveal';

export async function reveal(node: Element, block: ScrollLogicalPosition): Promise<void> {
  node.dispatchEvent(new Event(EVENT, { bubbles: true }));
  await tick();
  node.scrollIntoView({ block });
}

/** For an element that can be hidden: `show` is called when something in it is to be revealed. */
export const onReveal =
  (show: () => void): Attachment =>
  (node) =>
    on(node, EVENT, show);
