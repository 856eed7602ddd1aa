<!-- @component A row with a switch for one on/off setting. -->
<script lang="ts">
  import Setting from '../../components/Setting.svelte';
  import Switch from '../../components/Switch.svelte';
  import { settings } from '../../lib/settings.svelte';

  let { label, hint, path, saved }: { label: string; hint: string; path: string; saved: boolean } =
    $props();
</script>

<Setting {label} {hint} {path}>
  <Switch
    bind:checked={() => settings.get(path, saved), (isOn) => settings.set(path, saved, isOn)}
  />
</Setting>
