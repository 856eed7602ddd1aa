<!-- @component Closes a pull request without merging it, and takes the reason. -->
<script lang="ts">
  import { api } from '../../api/routes';
  import type { RunId } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Callout from '../../components/Callout.svelte';
  import Dialog from '../../components/Dialog.svelte';
  import Field from '../../components/Field.svelte';
  import { onEnter } from '../../lib/keys';
  import { AsyncAction } from '../../lib/resource.svelte';

  let { id, onconfirm, onclose }: { id: RunId; onconfirm: () => void; onclose: () => void } =
    $props();
  const closing = new AsyncAction();
  let reason = $state('');

  async function close(): Promise<void> {
    if (!reason.trim() || closing.isBusy) return;
    onconfirm();
    if (await closing.run(() => api.closePull(id, { reason }))) onclose();
  }
</script>

<Dialog title="Close it without merging?" closeLabel="Keep it" {onclose}>
  <Field
    label="Why"
    hint="This is posted on the pull request. If you retry the ticket, its agent reads it."
  >
    <textarea rows="3" bind:value={reason} onkeydown={onEnter(close)}></textarea>
  </Field>
  {#if closing.failure}<Callout tone="bad" text={closing.failure.message} />{/if}
  {#snippet buttons()}
    <Button look="danger" disabled={!reason.trim()} isBusy={closing.isBusy} onclick={close}>
      Close the pull request
    </Button>
  {/snippet}
</Dialog>
