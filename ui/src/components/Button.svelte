<!--
  @component
  A button or a link. It shows that its action is under way, and a toast if that fails.
-->
<script lang="ts">
  import { LoaderCircle, type LucideIcon } from '@lucide/svelte';
  import type { HTMLButtonAttributes } from 'svelte/elements';

  import { REACTION_MS, timeOf } from '../lib/clickGuard';
  import { toast } from '../lib/toast.svelte';

  interface Props extends Omit<HTMLButtonAttributes, 'onclick'> {
    look?: 'primary' | 'plain' | 'quiet' | 'danger';
    icon?: LucideIcon;
    /** A page of the app, or a web address, which opens in the browser. */
    href?: string;
    isBusy?: boolean;
    /** If this returns a promise, the button is busy meanwhile, and a double click counts once. */
    onclick?: () => unknown;
  }

  let { look = 'plain', icon, href, isBusy = false, onclick, children, ...rest }: Props = $props();
  let isActing = $state(false);
  let lastRequestAt = -Infinity;
  const showsBusy = $derived(isBusy || isActing);
  const Icon = $derived(showsBusy ? LoaderCircle : icon);

  async function act(event: MouseEvent): Promise<void> {
    // Not `disabled`, which would take the focus away.
    if (showsBusy || timeOf(event) - lastRequestAt < REACTION_MS) return event.preventDefault();
    try {
      const outcome = onclick?.();
      isActing = outcome instanceof Promise;
      if (isActing) lastRequestAt = timeOf(event);
      await outcome;
    } catch (thrown) {
      toast.showFailure(thrown);
    }
    isActing = false;
  }
</script>

{#snippet content()}
  {#if Icon}<Icon size={14} class={showsBusy ? 'spin' : ''} aria-hidden="true" />{/if}
  {@render children?.()}
{/snippet}

{#if href?.startsWith('#')}
  <a class={['button', look]} {href}>{@render content()}</a>
{:else if href && /^https?:\/\//.test(href)}
  <a
    class={['button', look, { square: !children }]}
    {href}
    target="_blank"
    rel="noreferrer"
    aria-label={rest['aria-label']}
    title={rest['aria-label']}
  >
    {@render content()}
  </a>
{:else if href === undefined}
  <button
    type="button"
    class={['button', look, { square: !children }]}
    aria-busy={showsBusy}
    title={rest['aria-label']}
    onclick={act}
    {...rest}
  >
    {@render content()}
  </button>
{/if}

<style>
  .button {
    position: relative;
    display: inline-flex;
    flex: none;
    align-items: center;
    justify-content: center;
    gap: 6px;
    height: 32px;
    padding: 0 12px;
    border: 1px solid transparent;
    border-radius: var(--radius);
    background: none;
    color: var(--text);
    font-weight: 500;
    text-decoration: none;
    white-space: nowrap;
    cursor: pointer;
  }
  .square {
    width: 32px;
    padding: 0;
  }
  .plain,
  .danger {
    border-color: var(--line-strong);
    background: var(--surface);
  }
  .danger {
    color: var(--bad);
  }
  .quiet {
    color: var(--muted);
  }
  .button:hover {
    background: var(--sunken);
  }
  .button[aria-pressed='true'] {
    background: var(--accent-wash);
    color: var(--accent);
  }
  .primary,
  .primary:hover {
    background: var(--accent-solid);
    color: #fff;
  }
  .primary:hover {
    filter: brightness(0.94);
  }
  .button:disabled {
    opacity: 0.45;
    pointer-events: none;
  }
</style>
