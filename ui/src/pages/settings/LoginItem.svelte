<!-- @component The switch that starts Nightjar at login. -->
<script lang="ts">
  import { live } from '../../api/live.svelte';
  import { api } from '../../api/routes';
  import Setting from '../../components/Setting.svelte';
  import Switch from '../../components/Switch.svelte';
  import { Resource } from '../../lib/resource.svelte';
  import { toast } from '../../lib/toast.svelte';

  const item = new Resource(api.loginItem, () => live.refreshes);

  async function set(on: boolean): Promise<void> {
    item.value = { on };
    await api.setLoginItem({ on }).catch(toast.showFailure);
    await item.reload();
  }
</script>

<!-- The tray and the system's settings can change it too. -->
<svelte:window onfocus={item.reload} />

{#if item.value}
  <Setting label="Start at login" hint="In the tray, with this workspace. It takes effect at once.">
    <Switch bind:checked={() => item.value?.on ?? false, set} />
  </Setting>
{/if}
