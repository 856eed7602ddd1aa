<!-- @component A list of commands or folders in the settings. -->
<script lang="ts">
  import type { ComponentProps } from 'svelte';

  import EntryList from '../../components/EntryList.svelte';
  import { settings } from '../../lib/settings.svelte';

  interface Props extends Omit<ComponentProps<typeof EntryList>, 'entries' | 'onchange'> {
    path: string;
    saved: string[];
  }

  let { path, saved, ...rest }: Props = $props();
</script>

<EntryList
  {...rest}
  {path}
  entries={settings.get(path, saved)}
  onchange={(entries) => settings.set(path, saved, entries)}
/>
