<!-- @component Sends the comments on lines, with some words about the whole, as one review. -->
<script lang="ts">
  import { Send, X } from '@lucide/svelte';

  import { api } from '../../api/routes';
  import type { CommitId, RunId } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Callout from '../../components/Callout.svelte';
  import Dialog from '../../components/Dialog.svelte';
  import Field from '../../components/Field.svelte';
  import { onEnter } from '../../lib/keys';
  import { AsyncAction } from '../../lib/resource.svelte';
  import { toast } from '../../lib/toast.svelte';
  import type { ReviewDraft } from './draft.svelte';

  let {
    id,
    commit,
    draft,
    onclose,
  }: { id: RunId; commit: CommitId; draft: ReviewDraft; onclose: () => void } = $props();
  const sending = new AsyncAction();

  async function send(): Promise<void> {
    if (draft.isEmpty || sending.isBusy) return;
    if (!(await sending.run(() => api.askForChanges(id, draft.request(commit))))) return;
    draft.clear();
    toast.show('Your review is posted. The agent answers it in a round.');
    onclose();
  }

  async function approve(): Promise<void> {
    if (!(await sending.run(() => api.approve(id, { commit })))) return;
    toast.show('You have approved it.');
    onclose();
  }
</script>

<Dialog title="Ask for changes" closeLabel="Cancel" {onclose}>
  <Field
    label="About the change as a whole"
    hint="Enter sends the review, and Shift+Enter adds a line."
  >
    <textarea rows="3" bind:value={draft.text} onkeydown={onEnter(send)}></textarea>
  </Field>
  {#if draft.written.length}
    <ul class="panel" aria-label="Your comments on lines">
      {#each draft.written as comment (comment)}
        <li class="row">
          <div class="grow">
            <p class="muted small">{comment.path}, line {Math.abs(comment.line)}</p>
            <p class="clip">{comment.text}</p>
          </div>
          <Button
            look="quiet"
            icon={X}
            aria-label="Remove the comment"
            onclick={() => draft.remove(comment)}
          />
        </li>
      {/each}
    </ul>
  {/if}
  {#if sending.failure}<Callout tone="bad" text={sending.failure.message} />{/if}
  {#snippet buttons()}
    {#if draft.isEmpty}<Button onclick={approve}>Approve instead</Button>{/if}
    <Button
      look="primary"
      icon={Send}
      disabled={draft.isEmpty}
      isBusy={sending.isBusy}
      onclick={send}
    >
      Send the review
    </Button>
  {/snippet}
</Dialog>
