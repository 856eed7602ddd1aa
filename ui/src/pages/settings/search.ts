/** Finds settings by the words on the page, so that no separate index can fall out of date. */

const LONGEST_NAME = 1000;

export interface FoundSetting {
  element: HTMLElement;
  name: string;
  /** Such as `Repositories › app`. */
  place: string;
}

/** `repos.0.allow_hosts` is found by "allow_hosts" and by "allow hosts". */
const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** The headings of the parts that `element` is in, outermost first. */
function placeOf(element: Element): string[] {
  const part = element.parentElement?.closest<HTMLElement>('[data-place]');
  return part ? [...placeOf(part), part.dataset.place ?? ''] : [];
}

/** The settings and sections in `page` that have all the words. Those that have them in a short name come first. */
export function findSettings(page: HTMLElement, query: string): FoundSetting[] {
  const wanted = wordsOf(query);
  const hasAll = (text: string): boolean => {
    const words = wordsOf(text);
    return wanted.every((start) => words.some((word) => word.startsWith(start)));
  };
  const distance = ({ name }: FoundSetting): number => (hasAll(name) ? name.length : LONGEST_NAME);
  const all = [...page.querySelectorAll<HTMLElement>('[data-setting], section')].map((element) => {
    const { setting, key = '' } = element.dataset;
    const name = setting ?? element.getAttribute('aria-label') ?? '';
    const place = placeOf(element).join(' › ');
    const text = setting ? `${name} ${key} ${place} ${element.textContent}` : name;
    return { element, name, place, text };
  });
  return wanted.length
    ? all.filter(({ text }) => hasAll(text)).sort((a, b) => distance(a) - distance(b))
    : [];
}
