<!-- @component A box for some lines of text, and the button that sends them. Enter sends too, and Shift+Enter adds a line. -->
<script lang="ts">
  import { Send } from '@lucide/svelte';
  import { onEnter } from '../lib/keys';
  import { AsyncAction } from '../lib/resource.svelte';
  import Button from './Button.svelte';
  import Callout from './Callout.svelte';

  interface Props {
    label: string;
    placeholder: string;
    action: string;
    onsend: (text: string) => Promise<unknown>;
  }
  let { label, placeholder, action, onsend }: Props = $props();

  const sending = new AsyncAction();
  let text = $state('');
  let form = $state<HTMLFormElement>();

  function onsubmit(event: SubmitEvent): void {
    event.preventDefault();
    if (!sending.isBusy) void sending.run(() => onsend(text).then(() => (text = '')));
  }

  function onkeydown(event: KeyboardEvent): void {
    // Back to its row, where J and K work again.
    if (event.key === 'Escape')
      form?.closest('.row')?.querySelector<HTMLElement>('.row-link')?.focus();
    onEnter(() => form?.requestSubmit())(event);
  }
</script>

<form class="inline" bind:this={form} {onsubmit}>
  <textarea
    class="grow"
    rows="2"
    required
    aria-label={label}
    {placeholder}
    bind:value={text}
    {onkeydown}></textarea>
  <Button type="submit" icon={Send} isBusy={sending.isBusy}>{action}</Button>
</form>
{#if sending.failure}<Callout tone="bad" text={sending.failure.message} />{/if}

<style>
  form {
    align-items: flex-end;
  }
</style>
