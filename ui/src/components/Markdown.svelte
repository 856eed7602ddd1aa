<!--
@component
Markdown that other people or an agent wrote, or a part of the manual. It is drawn from its tokens,
so no HTML in it takes effect, and no picture in it is fetched.
-->
<script lang="ts">
  import { lexer, type MarkedToken, type Token } from 'marked';

  import { anchorOf, linkFrom } from '../lib/manual';

  interface Props {
    text: string;
    /** The path of the manual's page that it is from. Only there do headings and relative links count. */
    page?: string;
  }

  let { text, page }: Props = $props();

  /** A longer text is shown as it is written, since the lexer can be slow on a strange one. */
  const MAX_CHARS = 70_000;
  const isWebAddress = (address: string): boolean => /^https?:\/\//i.test(address);

  const tokens = $derived.by(() => {
    try {
      return text.length > MAX_CHARS ? undefined : lexer(text);
    } catch {
      // It is nested too deeply.
      return undefined;
    }
  });
</script>

<!-- prettier-ignore -->
{#snippet draw(some: Token[])}{#each some as MarkedToken[] as token, place (place)}{@render one(token)}{/each}{/snippet}

{#snippet one(token: MarkedToken)}
  {#if token.type === 'paragraph'}
    <!-- The manual's pictures are of this window, which the reader has before them. -->
    {#if !page || token.tokens.some(({ type }) => type !== 'image')}
      <p>{@render draw(token.tokens)}</p>
    {/if}
  {:else if token.type === 'heading' && page}
    <svelte:element this={`h${token.depth}`} class="heading" id={anchorOf(token.text)}>
      {@render draw(token.tokens)}
    </svelte:element>
  {:else if token.type === 'heading'}
    <p><strong>{@render draw(token.tokens)}</strong></p>
  {:else if token.type === 'code'}
    <pre>{token.text}</pre>
  {:else if token.type === 'blockquote'}
    <blockquote>{@render draw(token.tokens)}</blockquote>
  {:else if token.type === 'list'}
    <svelte:element this={token.ordered ? 'ol' : 'ul'} class="list">
      {#each token.items as item, place (place)}<li>{@render draw(item.tokens)}</li>{/each}
    </svelte:element>
  {:else if token.type === 'checkbox'}
    {token.checked ? '☑ ' : '☐ '}
  {:else if token.type === 'table'}
    <table>
      <thead>
        <tr>
          {#each token.header as cell, column (column)}
            <svelte:element this={cell.text ? 'th' : 'td'}>
              {@render draw(cell.tokens)}
            </svelte:element>
          {/each}
        </tr>
      </thead>
      <tbody>
        {#each token.rows as cells, place (place)}
          <tr>
            {#each cells as cell, column (column)}<td>{@render draw(cell.tokens)}</td>{/each}
          </tr>
        {/each}
      </tbody>
    </table>
  {:else if token.type === 'hr'}
    <hr />
  {:else if token.type === 'br'}
    <br />
  {:else if token.type === 'codespan'}
    <code>{token.text}</code>
  {:else if token.type === 'strong' || token.type === 'em' || token.type === 'del'}
    <svelte:element this={token.type}>{@render draw(token.tokens)}</svelte:element>
  {:else if token.type === 'link' && isWebAddress(token.href)}
    <a href={token.href} title={token.href} target="_blank" rel="noreferrer">
      {@render draw(token.tokens)}
    </a>
  {:else if token.type === 'link' && page && linkFrom(page, token.href)}
    <a href={linkFrom(page, token.href)}>{@render draw(token.tokens)}</a>
  {:else if token.type === 'image' && isWebAddress(token.href)}
    <a href={token.href} title={token.href} target="_blank" rel="noreferrer">a picture</a>
  {:else if token.type === 'html'}
    {token.text.replaceAll(/<\/?(?:details|summary|sub|sup|br|p)\s*\/?>/gi, ' ')}
  {:else if 'tokens' in token && token.tokens}
    {@render draw(token.tokens)}
  {:else if 'text' in token}
    {token.text}
  {/if}
{/snippet}

<div class={['markdown', { manual: page }]}>
  {#if tokens}{@render draw(tokens)}{:else}<pre>{text}</pre>{/if}
</div>

<style>
  .markdown > :not(:first-child),
  blockquote > :not(:first-child) {
    margin-top: 6px;
  }
  pre {
    padding: 6px 8px;
    border-radius: var(--radius);
    background: var(--sunken);
    white-space: pre-wrap;
  }
  blockquote {
    padding-left: 10px;
    border-left: 2px solid var(--line-strong);
  }
  .list {
    padding-left: 20px;
    list-style: revert;
  }
  table {
    border-collapse: collapse;
  }
  th,
  td {
    padding: 2px 6px;
    text-align: start;
    border: 1px solid var(--line);
  }
  hr {
    border: 0;
    border-top: 1px solid var(--line);
  }

  .manual {
    line-height: 1.6;
  }
  .manual > :not(:first-child) {
    margin-top: 12px;
  }
  .manual > .heading {
    margin-top: 26px;
    scroll-margin-top: 16px;
  }
  .manual > :global(h2) {
    font-size: 16px;
  }
  .manual pre {
    padding: 10px 12px;
  }
  .manual table {
    width: 100%;
    overflow-wrap: break-word;
  }
  .manual :is(th, td) {
    padding: 5px 10px;
    vertical-align: top;
  }
  .manual td code {
    overflow-wrap: anywhere;
  }
  .manual td:first-child {
    min-width: 150px;
  }
</style>
