/**
 * Ignores a click that lands on a control which has only just moved under the pointer.
 *
 * A click means what was under the pointer when the user decided. If a control has only just taken
 * the place of another, the click was meant for the other one, so it does nothing. That is so for
 * the second half of a double click, and when an update moves the page as the user is about to click.
 */

/** How long a person takes to see a change and hold back. A double click is over by then, too. */
export const REACTION_MS = 500;
const MAX_DELAY_MS = 1000;

const CONTROLS = 'a[href], button, input, select, textarea, summary';

interface ControlPosition {
  control: Element;
  /** A button with another label is another button. */
  label: string;
  box: DOMRect;
}

/** When the user clicked. A busy page hears of it late, and a remote display's clock may be wrong. */
export function timeOf(click: MouseEvent): number {
  const now = performance.now();
  return Math.min(now, Math.max(click.timeStamp, now - MAX_DELAY_MS));
}

function labelOf(control: Element): string {
  return control instanceof HTMLButtonElement ? (control.ariaLabel ?? control.textContent) : '';
}

/** Where each control is that can be clicked now. An open dialog covers all the others. */
function measure(): Map<Element, ControlPosition> {
  const top = [...document.querySelectorAll('dialog[open]')].at(-1) ?? document;
  const positions = [...top.querySelectorAll(CONTROLS)].map(
    (control): [Element, ControlPosition] => {
      const area = (control.matches('.row-link') && control.closest('.row')) || control;
      return [control, { control, label: labelOf(control), box: area.getBoundingClientRect() }];
    },
  );
  return new Map(positions);
}

function isAsBefore(before: ControlPosition, now: ControlPosition | undefined): boolean {
  return now?.label === before.label && now.box.x === before.box.x && now.box.y === before.box.y;
}

function isAt({ box }: ControlPosition, { clientX, clientY }: MouseEvent): boolean {
  return clientX >= box.left && clientX <= box.right && clientY >= box.top && clientY <= box.bottom;
}

/** Applies that rule to every control of the page. */
export function guardClicks(): void {
  let shown = measure();
  let vacated: (ControlPosition & { at: number })[] = [];

  function recordMoves(): void {
    const [before, at] = [shown, performance.now()];
    shown = measure();
    const left = [...before.values()].filter((it) => !isAsBefore(it, shown.get(it.control)));
    const recent = vacated.filter((position) => at - position.at < REACTION_MS + MAX_DELAY_MS);
    vacated = [...recent, ...left.map((position) => ({ ...position, at }))];
  }

  function blockIfMisdirected(event: MouseEvent): void {
    const target = event.target instanceof Element ? event.target : undefined;
    const control = target?.closest(CONTROLS) ?? target?.closest('label')?.control;
    // A key goes to the control that has the focus, wherever that is.
    if (!control || event.detail === 0) return;
    const there = vacated.filter((it) => timeOf(event) - it.at < REACTION_MS && isAt(it, event));
    // A row's link lies under the row's buttons, so the smallest control was on top.
    const intended = there.toSorted((a, b) => a.at - b.at || a.box.width - b.box.width)[0];
    if (!intended || (intended.control === control && intended.label === labelOf(control))) return;
    event.preventDefault();
    event.stopPropagation();
  }

  const watched = {
    subtree: true,
    childList: true,
    characterData: true,
    attributeFilter: ['open'],
  };
  new MutationObserver(recordMoves).observe(document.body, watched);
  // These move controls too, but the user does it and expects it.
  for (const kind of ['scroll', 'resize'])
    addEventListener(kind, () => (shown = measure()), { capture: true, passive: true });
  addEventListener('click', blockIfMisdirected, { capture: true });
}
