<!-- @component The tree that a run is part of, if any, and a box to write to the run. -->
<script lang="ts">
  import { live } from '../../api/live.svelte';
  import { api } from '../../api/routes';
  import type { RunId } from '../../api/types';
  import MessageForm from '../../components/MessageForm.svelte';
  import Section from '../../components/Section.svelte';
  import { Resource } from '../../lib/resource.svelte';
  import Sessions from '../team/Sessions.svelte';

  let { id, takesMessages }: { id: RunId; takesMessages: boolean } = $props();

  const tree = new Resource(
    () => api.tree(id),
    () => live.revision,
  );
  const own = $derived(tree.value?.sessions.find((session) => session.id === id));
  const label = $derived(`A message to ${own ? (own.employee ?? 'this session') : 'the agent'}`);
</script>

{#if tree.value && (own || takesMessages)}
  <Section title={own ? 'Team' : 'Steer it'}>
    {#if own}<Sessions tree={tree.value} current={id} />{/if}
    {#if takesMessages}
      <MessageForm
        {label}
        placeholder="{label}, read at its next turn"
        action="Send"
        onsend={(text) => api.message(id, { text })}
      />
    {/if}
  </Section>
{/if}
