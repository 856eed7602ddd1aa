<!-- @component The buttons and the keys by which a person decides about a result. -->
<script lang="ts">
  import { GitMerge, MessageSquare } from '@lucide/svelte';

  import { api } from '../../api/routes';
  import type { Action, CommitId, ReportResult } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import { runShortcut } from '../../lib/keys';
  import { toast } from '../../lib/toast.svelte';
  import { withThoseBelow, type Chosen } from '../result/choices';
  import MergeDialog from '../result/MergeDialog.svelte';
  import AskDialog from './AskDialog.svelte';
  import CloseDialog from './CloseDialog.svelte';
  import type { ReviewDraft } from './draft.svelte';

  interface Props {
    result: ReportResult;
    /** The one whose diff is on the screen. */
    commit: CommitId;
    draft: ReviewDraft;
    /** Called as the person asks for it to be merged or closed. */
    ondecide: () => void;
  }

  let { result, commit, draft, ondecide }: Props = $props();

  let dialog = $state<'ask' | 'close'>();
  let toMerge = $state.raw<Chosen[]>();
  const can = (action: Action): boolean => result.actions.includes(action);
  const closeDialog = (): undefined => (dialog = undefined);

  async function askToMerge(): Promise<void> {
    const own = { result, commit };
    const stack = result.depth ? withThoseBelow([result], (await api.report()).toReview) : [];
    toMerge = [...stack.filter((it) => it.result.id !== own.result.id), own];
  }

  async function markReady(): Promise<void> {
    await api.markReady(result.id);
    toast.show('It is no draft any more.');
  }

  function onkeydown(event: KeyboardEvent): void {
    runShortcut(event, {
      a: () => can('askForChanges') && (dialog = 'ask'),
      x: () => can('close') && (dialog = 'close'),
      r: () => can('markReady') && markReady().catch(toast.showFailure),
      m: () =>
        can('merge')
          ? askToMerge().catch(toast.showFailure)
          : toast.show(
              can('markReady')
                ? 'It is a draft. Mark it ready first.'
                : 'It cannot be merged as it is.',
              'neutral',
            ),
    });
  }
</script>

<svelte:window {onkeydown} />

<div class="inline">
  {#if can('close')}<Button look="quiet" onclick={() => (dialog = 'close')}>Close…</Button>{/if}
  {#if can('askForChanges')}
    <Button icon={MessageSquare} onclick={() => (dialog = 'ask')}>
      Ask for changes{draft.written.length ? ` (${draft.written.length})` : ''}
    </Button>
  {/if}
  {#if can('markReady')}<Button onclick={markReady}>Mark ready</Button>{/if}
  {#if can('cancelMerge')}<Button onclick={() => api.cancelMerge(result.id)}>
      Cancel the merge
    </Button>{/if}
  {#if can('merge')}
    <Button
      look={result.verdict?.level === 'blocked' ? 'plain' : 'primary'}
      icon={GitMerge}
      onclick={askToMerge}
    >
      Merge
    </Button>
  {/if}
</div>

{#if dialog === 'ask'}<AskDialog id={result.id} {commit} {draft} onclose={closeDialog} />{/if}
{#if dialog === 'close'}<CloseDialog
    id={result.id}
    onconfirm={ondecide}
    onclose={closeDialog}
  />{/if}
{#if toMerge}<MergeDialog
    chosen={toMerge}
    onconfirm={ondecide}
    onclose={() => (toMerge = undefined)}
  />{/if}
