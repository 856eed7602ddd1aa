/**
 * Splits the worker's messages into text, code and links. They are written for a terminal too, so
 * a command that they mention is replaced by the page that does the same.
 */

export type Piece =
  | { kind: 'text' | 'code'; text: string }
  | { kind: 'page' | 'address'; text: string; href: string };

/** A phrase with a command, and what the window says in its place: words, a link's words, its page. */
const COMMANDS: [RegExp, string, string?, string?][] = [
  [/(?<=Settings|the app|Board page), or (?:with|run) `nightjar [^`]+`(?: and push)?/, ''],
  [/(?::| with) `nightjar auth set[^`]*`/, ' in ', 'Settings', '/settings'],
  [/(?:with|in) `nightjar logs (\d+)`/, 'in ', 'its transcript', '/runs/$1'],
  [/run `nightjar retry (\d+)`/, 'choose Retry on ', 'its page', '/runs/$1'],
  [/with `nightjar run(?: REPO:KEY)?`/, 'with “Run a ticket…” in the ', 'Queue', '/queue'],
  [/with `nightjar resume`/, 'at the top of this window'],
  [/Run `nightjar relay pair[^`]*`/, 'Pair it in ', 'Settings', '/settings'],
  [
    /`nightjar backlog maintain` moves it/,
    'In working hours, Nightjar pushes a branch that moves it',
  ],
  [/`nightjar queue`/, 'the ', 'Queue', '/queue'],
  [/`nightjar (?:report|lessons)`/, 'the ', 'Report', '/'],
  [/`nightjar runs`/, '', 'History', '/runs'],
  [/`nightjar automations`/, '', 'Automations', '/automations'],
  [/`nightjar (?:sessions|approvals)`/, '', 'Team', '/team'],
  [/`nightjar message`/, 'a message from its page'],
];
const CODE = /`([^`\n]+)`/;
/** A full stop or a bracket after an address belongs to the sentence. */
const ADDRESS = /(https?:\/\/[^\s<>"`]*[^\s<>"`.,;:!?)\]'…])(?![^\s]*…)/;

export function parseSentence(sentence: string): Piece[] {
  // Only a plain first word takes a capital: a path or a key must stay as it is spelt.
  return withoutCommands(sentence.replace(/^[a-z](?=[a-z]*[ ,])/, (first) => first.toUpperCase()));
}

/** For a place that cannot hold a link. */
export function plainSentence(sentence: string): string {
  return withoutCommands(sentence)
    .map((piece) => piece.text)
    .join('');
}

function withoutCommands(text: string): Piece[] {
  for (const [phrase, words, link, page] of COMMANDS) {
    const found = phrase.exec(text);
    if (!found) continue;
    const before = text.slice(0, found.index);
    const href = `#${page?.replace('$1', found[1] ?? '')}`;
    return [
      ...withoutCommands(before),
      { kind: 'text', text: before.endsWith('. ') ? words.replace(/^t/, 'T') : words },
      ...(link ? [{ kind: 'page', text: link, href } satisfies Piece] : []),
      ...withoutCommands(text.slice(found.index + found[0].length)),
    ];
  }
  return text
    .split(CODE)
    .flatMap((part, index) => (index % 2 ? { kind: 'code', text: part } : withAddresses(part)));
}

function withAddresses(text: string): Piece[] {
  return text
    .split(ADDRESS)
    .map((text, index) =>
      index % 2 ? { kind: 'address', text, href: text } : { kind: 'text', text },
    );
}
