<!-- @component A lesson that an agent has drawn from a review, for the user to accept or decline. -->
<script lang="ts">
  import { Lightbulb } from '@lucide/svelte';

  import { api } from '../../api/routes';
  import type { OfferedLesson } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import { toast } from '../../lib/toast.svelte';

  let { lesson }: { lesson: OfferedLesson } = $props();

  async function accept(): Promise<void> {
    const { run, repo } = lesson;
    await api.acceptLesson(run);
    toast.show(`Every prompt for ${repo} now has it. You can edit it in Settings.`);
  }
</script>

<li class="row">
  <span class="inline toned" data-tone="accent"><Lightbulb size={16} aria-hidden="true" /></span>
  <div class="grow">
    <a class="row-link" href="#/runs/{lesson.run}">A lesson for {lesson.repo}: {lesson.text}</a>
    {#each lesson.sources as { author, text }, place (place)}
      <p class="muted small">From a comment by {author}: “{text}”</p>
    {/each}
  </div>
  <Button onclick={accept}>Accept</Button>
  <Button look="quiet" onclick={() => api.declineLesson(lesson.run)}>Decline</Button>
</li>
