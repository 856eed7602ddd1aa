<!-- @component Shows its children once the settings have loaded, and any problem with the file. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  import type { Settings } from '../../api/types';
  import Callout from '../../components/Callout.svelte';
  import Skeleton from '../../components/Skeleton.svelte';
  import { provideForm } from '../../lib/form.svelte';
  import { settings } from '../../lib/settings.svelte';

  let { children }: { children: Snippet<[Settings]> } = $props();
  provideForm(() => settings.saving.failure);
  const problem = $derived(settings.loading.failure?.message ?? settings.saved?.problem);
</script>

{#if problem}<Callout tone="bad" text="{problem}. The last good settings stay in force." />{/if}
{#if settings.saved}
  {@render children(settings.saved)}
{:else if !problem}
  <Skeleton />
{/if}
