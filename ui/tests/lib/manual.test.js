import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

import { expect, test } from 'vitest';

import { anchorOf, linkFrom, search } from '../../src/lib/manual';

test.each([
  ['Set-up fails on the base branch', 'set-up-fails-on-the-base-branch'],
  ['Moving them to `AGENTS.md`', 'moving-them-to-agentsmd'],
  ['`[[repos]]`', 'repos'],
])('the anchor of %s is the one that GitHub makes', (heading, anchor) => {
  expect(anchorOf(heading)).toBe(anchor);
});

test.each([
  ['../safety/tokens.md#secrets', '#/help?page=safety%2Ftokens.md&at=secrets'],
  ['#windows', '#/help?page=guides%2Fhours.md&at=windows'],
  ['../../CHANGELOG.md', undefined],
  ['../reference/workspace.schema.json', undefined],
  ['javascript:alert(1)//.md', undefined],
])('the link %s leads to %s', (href, address) => {
  expect(linkFrom('guides/hours.md', href)).toBe(address);
});

test('a question finds its section, and one with the words in its heading comes first', () => {
  const pages = [
    { path: 'a.md', text: '# Files\nThe database is in the home, out of reach.\n## Logs\nText.' },
    { path: 'b.md', text: '# Network\nHosts.\n## Reach a database\nUse [`allow_hosts`](c.md).' },
  ];
  const found = search(pages, 'How do I let it reach my DATABASE?');

  expect(found.map(({ title }) => title)).toEqual(['Reach a database', 'Files']);
  expect(found[0]).toMatchObject({
    href: '#/help?page=b.md&at=reach-a-database',
    excerpt: 'Use allow_hosts.',
  });
  expect([search(pages, 'wombat'), search(pages, ' ')]).toEqual([[], []]);
});

const DOCS = join(import.meta.dirname, '../../../docs');
const MANUAL = readdirSync(DOCS, { recursive: true })
  .filter((path) => path.endsWith('.md'))
  .map((path) => ({ path, text: readFileSync(join(DOCS, path), 'utf8') }));

test.each([
  ['why did nothing run last night?', 'troubleshooting/nothing-runs.md'],
  ['what can the agent read?', 'safety/sandbox.md'],
  ['how do I let it reach my database?', 'safety/network.md'],
  ['how much will it cost', 'safety/spending.md'],
  ['where are my tokens kept?', 'safety/tokens.md'],
  ['uninstall', 'start/install.md'],
])('in the real manual, "%s" leads to %s first', (question, page) => {
  expect(decodeURIComponent(search(MANUAL, question)[0].href)).toContain(page);
});
