<!-- @component The first screen of a new installation, which offers the set-up or the demo. -->
<script lang="ts">
  import { GitPullRequest, ListChecks, MoonStar } from '@lucide/svelte';

  import { api } from '../api/routes';
  import { session } from '../api/session.svelte';
  import Button from '../components/Button.svelte';
  import Logo from '../components/Logo.svelte';
  import { router } from '../lib/router.svelte';

  let { onstart }: { onstart: () => void } = $props();

  const HIGHLIGHTS = [
    {
      icon: ListChecks,
      title: 'You write tickets',
      text: 'In your tracker, or as Markdown files.',
    },
    { icon: MoonStar, title: 'An agent works', text: 'In your hours, on your budget.' },
    { icon: GitPullRequest, title: 'You review', text: 'Nothing is merged without you.' },
  ];

  async function tryDemo(): Promise<void> {
    await api.startDemo();
    session.setDemo(true);
    router.replace('/');
  }
</script>

<svelte:head><title>Welcome · Nightjar</title></svelte:head>

<main>
  <Logo size={72} />
  <h1>Wake up to pull requests</h1>
  <p class="muted">Nightjar works through your tickets while you sleep.</p>
  <ol>
    {#each HIGHLIGHTS as highlight (highlight.title)}
      <li class="panel padded">
        <span class="toned" data-tone="accent">
          <highlight.icon size={18} aria-hidden="true" />
        </span>
        <h2>{highlight.title}</h2>
        <p class="muted small">{highlight.text}</p>
      </li>
    {/each}
  </ol>
  <div class="inline">
    <Button look="primary" onclick={onstart}>Set up Nightjar</Button>
    <Button onclick={tryDemo}>Try the demo</Button>
  </div>
  <p class="muted small">The demo needs no account, and leaves nothing behind.</p>
</main>

<style>
  main {
    display: grid;
    flex: 1;
    place-content: center;
    justify-items: center;
    gap: 10px;
    padding: 24px;
    background: radial-gradient(70% 55% at 50% 0, var(--accent-wash), transparent);
  }
  h1 {
    margin-top: 10px;
    font-size: 28px;
  }
  ol {
    display: grid;
    grid-template-columns: repeat(3, minmax(0, 250px));
    gap: 12px;
    margin: 22px 0;
  }
</style>
