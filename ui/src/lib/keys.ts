/** Tells a keyboard shortcut from typing. */

const TAKES_KEYS = 'input:not([type=checkbox]), textarea, select, dialog';

export function isTyping({ target }: KeyboardEvent): boolean {
  return target instanceof Element && target.closest(TAKES_KEYS) !== null;
}

/** Calls the handler of the key that was pressed, unless it was typed or has been dealt with. */
export function runShortcut(
  event: KeyboardEvent,
  handlers: Record<string, (() => unknown) | undefined>,
): void {
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  const handler = Object.hasOwn(handlers, event.key) ? handlers[event.key] : undefined;
  if (!handler || hasModifier || event.defaultPrevented || isTyping(event)) return;
  event.preventDefault();
  handler();
}

/** A text box's key handler by which Enter calls `act`, and Shift+Enter adds a line. */
export function onEnter(act: () => unknown): (event: KeyboardEvent) => void {
  return (event) => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    act();
  };
}
