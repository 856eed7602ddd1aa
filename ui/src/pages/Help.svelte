<!-- @component The Help page: the manual, with a search. -->
<script lang="ts">
  import { BookOpen, SearchX } from '@lucide/svelte';

  import { api } from '../api/routes';
  import Button from '../components/Button.svelte';
  import Empty from '../components/Empty.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Markdown from '../components/Markdown.svelte';
  import Page from '../components/Page.svelte';
  import { INDEX, search, split } from '../lib/manual';
  import { Resource } from '../lib/resource.svelte';
  import { router } from '../lib/router.svelte';

  const manual = new Resource(api.manual);
  // All of it is in the address, so that Back returns to it.
  const { page: path = INDEX, at, search: words = '' } = $derived(router.query);
  const page = $derived(manual.value?.find((it) => it.path === path));
  const [title, body] = $derived(page && !words.trim() ? split(page) : ['Help', '']);

  function scrollToPlace(article: HTMLElement): void {
    void router.visit;
    const heading = [...article.querySelectorAll('[id]')].find(({ id }) => id === at);
    if (heading) heading.scrollIntoView();
    else article.closest('main')?.scrollTo(0, 0);
  }
</script>

<Page {title}>
  {#snippet actions()}
    {#if path !== INDEX}<Button look="quiet" icon={BookOpen} href="#/help">Contents</Button>{/if}
    <input
      type="search"
      aria-label="Search the manual"
      placeholder="Search the manual"
      value={words}
      oninput={(event) =>
        router.replace('/help', { page: path, search: event.currentTarget.value })}
    />
  {/snippet}
  <Loaded from={manual}>
    {#snippet children(pages)}
      {const matches = $derived(search(pages, words))}
      {#if matches.length}
        <ul class="panel">
          {#each matches as { href, title, pageTitle, excerpt }, place (place)}
            <li class="row">
              <div class="grow">
                <a class="row-link" {href}>{title}</a>
                <p class="muted small">{title === pageTitle ? '' : `${pageTitle} · `}{excerpt}</p>
              </div>
            </li>
          {/each}
        </ul>
      {:else if body}
        {#key path}
          <article {@attach scrollToPlace}><Markdown text={body} page={path} /></article>
        {/key}
      {:else}
        <Empty
          icon={SearchX}
          title="The manual has nothing about that"
          text="Try a few words of the message, or the name of a setting."
        />
      {/if}
    {/snippet}
  </Loaded>
</Page>

<style>
  input {
    flex: 0 0 220px;
  }
</style>
