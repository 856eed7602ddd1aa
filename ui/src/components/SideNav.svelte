<!-- @component The column down the left of the window. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  import Logo from './Logo.svelte';

  let { label, title, children }: { label: string; title: string; children: Snippet } = $props();
</script>

<nav aria-label={label}>
  <p class="inline"><Logo size={24} /> {title}</p>
  {@render children()}
</nav>

<style>
  nav {
    display: flex;
    flex: 0 0 196px;
    flex-direction: column;
    padding: 0 10px 10px;
    border-right: 1px solid var(--line);
    background: var(--surface);
    overflow-wrap: normal;
  }
  p {
    height: 60px;
    padding: 0 6px;
    font-size: 15px;
    font-weight: 600;
    line-height: 1.2;
  }
  @media (width < 860px) {
    nav {
      flex-basis: 156px;
    }
  }
</style>
