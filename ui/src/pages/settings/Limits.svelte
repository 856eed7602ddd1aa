<!-- @component The rows of several limits in the settings. -->
<script lang="ts">
  import type { JsonValue, Values } from '../../api/types';
  import { settings } from '../../lib/settings.svelte';
  import LimitRow from './LimitRow.svelte';
  import type { Limit } from './limits';

  let { limits, values }: { limits: Limit[]; values: Values } = $props();
</script>

{#each limits as limit (limit.path)}
  {const saved: JsonValue = $derived(values[limit.path])}
  <LimitRow
    {limit}
    {saved}
    value={settings.get(limit.path, saved)}
    onchange={(value) => settings.set<JsonValue>(limit.path, saved, value)}
  />
{/each}
