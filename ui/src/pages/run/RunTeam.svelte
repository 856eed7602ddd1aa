<!-- @component The tree that a run is part of, if any, and a box to write to the run. -->
<script lang="ts">
  import { Send } from '@lucide/svelte';

  import { live } from '../../api/live.svelte';
  import { api } from '../../api/routes';
  import type { RunId } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Callout from '../../components/Callout.svelte';
  import Section from '../../components/Section.svelte';
  import { AsyncAction, Resource } from '../../lib/resource.svelte';
  import Sessions from '../team/Sessions.svelte';

  let { id, takesMessages }: { id: RunId; takesMessages: boolean } = $props();
  const tree = new Resource(
    () => api.tree(id),
    () => live.revision,
  );
  const own = $derived(tree.value?.sessions.find((session) => session.id === id));
  const sending = new AsyncAction();
  let text = $state('');

  function onsubmit(event: SubmitEvent): void {
    event.preventDefault();
    if (!sending.isBusy) void sending.run(() => api.message(id, { text }).then(() => (text = '')));
  }
</script>

{#if tree.value && own}
  {const label = $derived(`A message to ${own.employee ?? 'this session'}`)}
  <Section title="Team">
    <Sessions tree={tree.value} current={id} />
    {#if takesMessages}
      <form class="inline" {onsubmit}>
        <input
          class="grow"
          required
          aria-label={label}
          placeholder="{label}, read at its next turn"
          bind:value={text}
        />
        <Button type="submit" icon={Send} isBusy={sending.isBusy}>Send</Button>
      </form>
    {/if}
    {#if sending.failure}<Callout tone="bad" text={sending.failure.message} />{/if}
  </Section>
{/if}
