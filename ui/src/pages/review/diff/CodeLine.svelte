<!-- @component One line of a diff, with its numbers, its syntax colours and its changed words. -->
<script lang="ts">
  import { piecesOf } from './colours';
  import { signedNumber, type Line } from './lines';

  interface Props {
    /** `undefined` is the gap opposite a line that has no partner. */
    line: Line | undefined;
    path: string;
    /** Which of its numbers are shown. */
    numbers: ('old' | 'new')[];
    /** Left out if the line takes no comment. */
    oncomment?: (line: number) => void;
  }

  let { line, path, numbers, oncomment }: Props = $props();
  const KINDS = { '+': 'added', '-': 'removed', ' ': 'same' };
</script>

{#snippet gutter(line: Line)}
  {#each numbers as side (side)}<span data-number={line[side]}></span>{/each}
{/snippet}

{#if line}
  <div class={['line', KINDS[line.sign]]}>
    {#if oncomment}
      <button
        type="button"
        class="gutter"
        tabindex="-1"
        aria-label="Comment on {line.new ? 'line' : 'removed line'} {line.new ??
          line.old} of {path}"
        onclick={() => oncomment(signedNumber(line))}
      >
        {@render gutter(line)}
      </button>
    {:else}
      <span class="gutter">{@render gutter(line)}</span>
    {/if}
    <span class="sign">{line.sign}</span>
    <!-- prettier-ignore -->
    <pre>{#each piecesOf(line, path) as { text, syntax, isChanged }, place (place)}<span class={{ changed: isChanged }} data-syntax={syntax}>{text}</span>{/each}{#if line.lacksLineEnd}<em> no line end</em>{/if}</pre>
  </div>
{:else}
  <div class="line gap"></div>
{/if}

<style>
  .line {
    display: flex;
    flex: 1;
    min-width: 0;
    min-height: 20px;
    font: 12px/20px var(--mono);
  }
  .added {
    background: var(--good-wash);
    --word: var(--added-word);
  }
  .removed {
    background: var(--bad-wash);
    --word: var(--removed-word);
  }
  .gap {
    background: var(--sunken);
  }
  .gutter {
    display: flex;
    flex: none;
    align-items: flex-start;
    padding: 0 4px 0 0;
    border: 0;
    background: none;
    color: var(--muted);
    user-select: none;
    -webkit-user-select: none;
  }
  .gutter span {
    width: var(--number-width);
    text-align: end;
    white-space: nowrap;
  }
  /* Not as text, which would be copied with the code. */
  .gutter span::before {
    content: attr(data-number);
  }
  button:hover {
    background: var(--accent-solid);
    color: #fff;
    cursor: pointer;
  }
  .sign {
    flex: 0 0 18px;
    color: var(--muted);
    text-align: center;
    user-select: none;
    -webkit-user-select: none;
  }
  pre {
    flex: 1;
    min-width: 0;
    padding-right: 8px;
    font: inherit;
    white-space: pre-wrap;
    tab-size: 4;
  }
  em {
    color: var(--muted);
    font-family: var(--sans);
  }
  .changed {
    background: var(--word);
  }
  [data-syntax='keyword'],
  [data-syntax='literal'],
  [data-syntax='meta'],
  [data-syntax='name'],
  [data-syntax='selector-tag'] {
    color: var(--code-keyword);
  }
  [data-syntax='string'],
  [data-syntax='regexp'],
  [data-syntax='code'],
  [data-syntax='link'] {
    color: var(--code-string);
  }
  [data-syntax='number'],
  [data-syntax='variable'],
  [data-syntax='symbol'],
  [data-syntax='bullet'] {
    color: var(--code-number);
  }
  [data-syntax='title'],
  [data-syntax='type'],
  [data-syntax='built_in'],
  [data-syntax='attr'],
  [data-syntax='attribute'],
  [data-syntax='section'],
  [data-syntax='selector-class'] {
    color: var(--code-name);
  }
  [data-syntax='comment'] {
    color: var(--code-comment);
    font-style: italic;
  }
</style>
