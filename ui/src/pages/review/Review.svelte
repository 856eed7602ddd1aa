<!-- @component The review screen. When the person has merged or closed its result, it goes on to the next. -->
<script lang="ts">
  import { GitMerge } from '@lucide/svelte';
  import { untrack } from 'svelte';

  import { live } from '../../api/live.svelte';
  import { api } from '../../api/routes';
  import type { ReportResult, RunId } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Empty from '../../components/Empty.svelte';
  import Loaded from '../../components/Loaded.svelte';
  import Page from '../../components/Page.svelte';
  import { runShortcut } from '../../lib/keys';
  import { Resource } from '../../lib/resource.svelte';
  import { router } from '../../lib/router.svelte';
  import { toast } from '../../lib/toast.svelte';
  import OpenResult from './OpenResult.svelte';

  let { id }: { id: RunId } = $props();

  const detail = new Resource(
    () => api.run(id),
    () => live.revision,
  );
  // As it was when this result was opened, so that it still has a place in it after its merge.
  const report = new Resource(api.report);
  const others = $derived(
    (report.value?.toReview ?? []).filter((it) => it.actions.includes('review')),
  );
  const place = $derived(others.findIndex((it) => it.id === id));
  const pathOf = (step: number): string => {
    const other = place < 0 ? undefined : others[place + step];
    return other ? `/review/${other.id}` : '/';
  };

  /** It outlasts the result's end, so that no part of the screen is ever without one. */
  let result = $state.raw<ReportResult>();
  const hasEnded = $derived(detail.value?.result === null);
  /** If someone else ends it, the screen stays: keys that were meant for it must not reach the next. */
  let hasDecided = false;
  $effect(() => {
    const now = detail.value;
    if (now?.result) result = now.result;
    else if (now && hasDecided) untrack(() => goOn(now.run.title, now.declined));
  });

  function goOn(title: string, isClosed: boolean): void {
    toast.show(`${isClosed ? 'Closed' : 'Merged'} “${title}”.`);
    router.replace(pathOf(1));
  }

  function onkeydown(event: KeyboardEvent): void {
    runShortcut(event, { ']': () => router.go(pathOf(1)), '[': () => router.go(pathOf(-1)) });
  }
</script>

<svelte:window {onkeydown} />

{#if result && !hasEnded}
  <OpenResult {result} ondecide={() => (hasDecided = true)} />
{:else if detail.failure || hasEnded}
  <Page title={detail.value?.run.title ?? `Run ${id}`}>
    <Loaded from={detail}>
      <Empty
        icon={GitMerge}
        title="There is nothing to review"
        text="Its result has been merged or closed, or it has left none."
      >
        <Button href="#/runs/{id}">Go to the run</Button>
      </Empty>
    </Loaded>
  </Page>
{/if}
