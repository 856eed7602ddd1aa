<!-- @component The row of a number that may be left empty, which takes it out of the file. -->
<script lang="ts">
  import type { JsonValue } from '../../api/types';
  import Setting from '../../components/Setting.svelte';
  import { settings } from '../../lib/settings.svelte';
  import { parseLimit } from './limits';

  let {
    label,
    hint,
    path,
    saved,
  }: { label: string; hint: string; path: string; saved: number | null } = $props();
</script>

<Setting {label} {hint} {path}>
  <input
    class="figure"
    placeholder="No limit"
    bind:value={
      () => String(settings.get<JsonValue>(path, saved) ?? ''),
      (text) => settings.set<JsonValue>(path, saved, text.trim() ? parseLimit(text, 0) : null)
    }
  />
</Setting>
