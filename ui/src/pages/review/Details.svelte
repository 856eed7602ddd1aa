<!-- @component What stands beside the diff: the findings, the files, the ticket, the description and the evidence. -->
<script lang="ts">
  import type { FileDiff, ReportResult, Review } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Section from '../../components/Section.svelte';
  import Evidence from '../run/Evidence.svelte';
  import FindingText from '../run/FindingText.svelte';
  import FileTree from './FileTree.svelte';
  import Markdown from '../../components/Markdown.svelte';
  import Thread from './Thread.svelte';

  interface Props {
    result: ReportResult;
    review: Review;
    /** `undefined` until the diff has come. */
    files: FileDiff[] | undefined;
    onshow: (path: string, atFinding?: boolean) => void;
  }

  let { result, review, files, onshow }: Props = $props();
  const isInDiff = (path: string | null): path is string =>
    files?.some((file) => file.path === path) ?? false;
  const conversation = $derived(
    review.threads.filter(({ path }) => (files ? !isInDiff(path) : path === null)),
  );
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex -->
<div class="details" role="region" aria-label="Details" tabindex="0">
  {#if result.findings.length}
    <Section title="Findings" count={result.findings.length}>
      {#each result.findings as finding, place (place)}
        {const path = $derived(finding.path)}
        <div>
          <FindingText {finding} />
          {#if isInDiff(path)}<div class="link">
              <Button look="quiet" onclick={() => onshow(path, true)}>Show it in the diff</Button>
            </div>{/if}
        </div>
      {/each}
    </Section>
  {/if}
  {#if files?.length}<Section title="Files">
      <FileTree {files} {onshow} />
    </Section>{/if}
  {#if conversation.length}
    <Section title="Conversation">
      {#each conversation as thread, place (place)}
        {#if thread.path}<p class="muted small">On <code>{thread.path}</code></p>{/if}
        <Thread {thread} />
      {/each}
    </Section>
  {/if}
  {#if review.ticket}<Section title="Ticket"><Markdown text={review.ticket} /></Section>{/if}
  {#if review.description}<Section title="Description">
      <Markdown text={review.description} />
    </Section>{/if}
  <Evidence checks={result.evidence} />
</div>

<style>
  .details {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    align-content: start;
    gap: 20px;
    padding: 14px 18px 24px 24px;
    overflow-y: auto;
    container-type: inline-size;
    outline-offset: -2px;
  }
  .details > :global(section + section) {
    padding-top: 14px;
    border-top: 1px solid var(--line);
  }
  .link {
    margin-left: 13px;
  }
</style>
