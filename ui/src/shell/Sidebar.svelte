<!-- @component The links to the pages, with a count of the problems that need the user. -->
<script lang="ts">
  import SideNav from '../components/SideNav.svelte';
  import { router } from '../lib/router.svelte';
  import { PAGES } from './navigation';
  import Shortcuts from './Shortcuts.svelte';

  let { problems }: { problems: number } = $props();
  const section = $derived(`/${router.path.split('/')[1] ?? ''}`.replace('/review', '/'));
</script>

<SideNav label="Pages" title="Nightjar">
  <ul class="grow">
    {#each PAGES as page (page.path)}
      <li>
        <a
          class="inline"
          href="#{page.path}"
          aria-current={section === page.path ? 'page' : undefined}
        >
          <page.icon size={16} aria-hidden="true" />
          <span class="grow">{page.name}</span>
          {#if page.path === '/' && problems}<span class="count figure" title="Needs you">
              {problems}
            </span>{/if}
        </a>
      </li>
    {/each}
  </ul>
  <Shortcuts />
</SideNav>

<style>
  a {
    gap: 10px;
    margin-top: 2px;
    padding: 6px 10px;
    border-radius: var(--radius);
    color: var(--muted);
    font-weight: 500;
    text-decoration: none;
  }
  a:hover {
    background: var(--sunken);
  }
  a[aria-current] {
    background: var(--accent-wash);
    color: var(--accent);
  }
  .count {
    padding: 0 7px;
    border-radius: 99px;
    background: var(--bad-wash);
    color: var(--bad);
    font-size: 12px;
  }
</style>
