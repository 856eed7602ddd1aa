/** Reads and changes the address that says which page is shown. */

import { withQuery, type Query } from '../api/http';

/** The address after the `#`: `/runs/7?tab=changes`. */
class Router {
  path = $state('/');
  query = $state.raw<Record<string, string>>({});
  /** Tells one step in the tab's history from another, even if they have the same address. */
  visit = $state(0);

  /** An address with no path leaves the page as it is. */
  read(): void {
    const [path = '', query] = location.hash.slice(1).split('?');
    this.path = path || this.path;
    this.query = Object.fromEntries(new URLSearchParams(query));
    if (typeof history.state !== 'number') history.replaceState(Math.random(), '');
    this.visit = history.state as number;
  }

  go(path: string, query: Query = {}): void {
    history.pushState(null, '', `#${withQuery(path, query)}`);
    this.read();
  }

  /** Changes the address without adding a step for Back. */
  replace(path: string, query: Query = {}): void {
    history.replaceState(history.state, '', `#${withQuery(path, query)}`);
    this.read();
  }
}

export const router = new Router();
