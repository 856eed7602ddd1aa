<!-- @component The list of files that a run changed. -->
<script lang="ts">
  import { api } from '../../api/routes';
  import type { Run } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Loaded from '../../components/Loaded.svelte';
  import Section from '../../components/Section.svelte';
  import { pluralised } from '../../lib/format';
  import { Resource } from '../../lib/resource.svelte';
  import FileChange from './FileChange.svelte';

  let { run }: { run: Run } = $props();

  const BATCH = 50;
  /** A change this small is shown without a click. */
  const AUTO_EXPAND = { files: 5, lines: 120 };

  // The branch moves only when the run enters another stage, or ends.
  const id = $derived(run.id);
  const progress = $derived(`${run.stage} ${run.status}`);
  const changes = new Resource(
    () => api.changes(id),
    () => progress,
  );
  let shown = $state(BATCH);
</script>

<Section title="Changes" count={changes.value?.length}>
  <Loaded from={changes}>
    {#snippet children(files)}
      {const lines = $derived(
        files.flatMap((file) => file.lines ?? []).reduce((all, count) => all + count, 0),
      )}
      <div class="panel">
        {#each files.slice(0, shown) as file (file.path)}
          <FileChange
            run={id}
            {file}
            startsOpen={files.length <= AUTO_EXPAND.files && lines <= AUTO_EXPAND.lines}
          />
        {:else}
          <p class="row muted">
            {run.endedAt
              ? 'Nothing was changed.'
              : 'The changes appear once the agent has finished.'}
          </p>
        {/each}
      </div>
      {#if files.length > shown}
        <Button onclick={() => (shown += BATCH)}>
          Show more: {pluralised(files.length - shown, 'file')} left
        </Button>
      {/if}
    {/snippet}
  </Loaded>
</Section>

<style>
  .panel {
    overflow: hidden;
  }
</style>
