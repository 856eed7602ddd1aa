/** Addresses within the built-in manual, and searching it. */

import { withQuery } from '../api/http';
import type { ManualPage } from '../api/types';

export const INDEX = 'README.md';
const MAX_MATCHES = 30;
const EXCERPT_CHARS = 180;
/** People type whole questions, and these say nothing about the subject. */
const FILLERS = new Set(
  'a an and are can did do does how i is it let my of the to what where why will'.split(' '),
);

export interface Match {
  href: string;
  title: string;
  pageTitle: string;
  excerpt: string;
}

/** As GitHub makes it, so that one link works there and here. */
export const anchorOf = (heading: string): string =>
  heading
    .toLowerCase()
    .replaceAll(/[^\p{L}\p{N}_ -]/gu, '')
    .replaceAll(' ', '-');

export const addressOf = (page: string, at?: string): string =>
  `#${withQuery('/help', { page, at })}`;

/** Where `href` leads from `page`. `undefined` if that is no page of the manual. */
export function linkFrom(page: string, href: string): string | undefined {
  const root = 'manual:/docs/';
  const [path = '', at] = new URL(href, root + page).href.split('#');
  return path.startsWith(root) && path.endsWith('.md')
    ? addressOf(path.slice(root.length), at)
    : undefined;
}

/** The page's first heading, and the rest. */
export function split({ text }: ManualPage): [title: string, body: string] {
  const [first = '', ...rest] = text.split('\n');
  return [first.replace(/^# /, '').trim(), rest.join('\n')];
}

const withoutMarkup = (text: string): string =>
  text
    .replaceAll(/!?\[([^\]]*)\]\([^)]*\)/g, '$1')
    .replaceAll(/```\w*|[|>]|-{3,}/g, ' ')
    .replaceAll(/[`*]/g, '')
    .replaceAll(/\s+/g, ' ')
    .trim();

/** The sections that have most of the words. Those with the words in their heading come first. */
export function search(pages: ManualPage[], query: string): Match[] {
  const typed = query.toLowerCase().match(/[\p{L}\p{N}_.-]*[\p{L}\p{N}]/gu) ?? [];
  const words = [...new Set(typed.filter((word) => !FILLERS.has(word)))];
  const countIn = (text: string): number =>
    words.filter((word) => text.toLowerCase().includes(word)).length;
  const index = pages.find(({ path }) => path === INDEX)?.text.split('\n') ?? [];
  const matches = pages.flatMap((page) => {
    // The index says in a reader's words what a page is for.
    const purpose = index.find(
      (line) => line.startsWith('| [') && line.includes(`](${page.path})`),
    );
    const [pageTitle, body] = split(page);
    return body.split(/^## /m).map((section, place) => {
      const heading = place ? (section.split('\n')[0]?.trim() ?? '') : '';
      const text = withoutMarkup(section.slice(heading.length));
      const title = withoutMarkup(heading) || pageTitle;
      const about = place ? title : `${title} ${withoutMarkup(purpose ?? '')}`;
      const found = countIn(`${about} ${text}`);
      const excerpt = text.length > EXCERPT_CHARS ? `${text.slice(0, EXCERPT_CHARS)}…` : text;
      const match = { href: addressOf(page.path, anchorOf(heading)), title, pageTitle, excerpt };
      return { match, found, score: found + countIn(about) };
    });
  });
  return matches
    .filter(({ found }) => found * 2 > words.length)
    .sort((a, b) => b.score - a.score)
    .slice(0, MAX_MATCHES)
    .map(({ match }) => match);
}
