<!-- @component What has been said in one place of a pull request. -->
<script lang="ts">
  import type { ReviewThread } from '../../api/types';
  import { dateAndClock } from '../../lib/format';
  import Markdown from '../../components/Markdown.svelte';

  let { thread }: { thread: ReviewThread } = $props();
</script>

<ul class="stack">
  {#each thread.comments as { author, text, at, review }, place (place)}
    <li>
      <p class="small">
        <strong>{author || 'Someone'}</strong>
        {#if review === 'approved'}<span class="toned" data-tone="good">approved</span>{/if}
        {#if review === 'changesRequested'}<span class="toned" data-tone="warn">
            asked for changes
          </span>{/if}
        <span class="muted">
          {dateAndClock(at)}{thread.isResolved && !place ? ' · resolved' : ''}
        </span>
      </p>
      <Markdown {text} />
    </li>
  {/each}
</ul>
