<!-- @component The frame of a page: its heading, actions and content. -->
<script lang="ts">
  import { onMount, type Snippet } from 'svelte';

  interface Props {
    title: string;
    subtitle?: string;
    isWide?: boolean;
    actions?: Snippet;
    children: Snippet;
  }

  let { title, subtitle, isWide = false, actions, children }: Props = $props();
  let heading = $state<HTMLElement>();

  // So that Tab and a screen reader go on from the new page, unless a field has asked for the focus.
  onMount(() => {
    if (!(document.activeElement instanceof HTMLInputElement))
      heading?.focus({ preventScroll: true });
  });
</script>

<svelte:head><title>{title} · Nightjar</title></svelte:head>

<div class={['page', { wide: isWide }]}>
  <div class="inline">
    <div class="grow">
      <h1 tabindex="-1" bind:this={heading}>{title}</h1>
      {#if subtitle}<p class="muted">{subtitle}</p>{/if}
    </div>
    {@render actions?.()}
  </div>
  {@render children()}
</div>

<style>
  .page {
    display: flex;
    flex-direction: column;
    gap: 22px;
    width: 100%;
    max-width: 940px;
    margin: 0 auto;
    padding: 26px 32px 32px;
  }
  .wide {
    max-width: 1500px;
  }

  p {
    margin-top: 2px;
  }
</style>
