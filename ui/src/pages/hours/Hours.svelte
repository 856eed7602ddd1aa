<!-- @component The Hours page, where the user sets when tickets are taken. -->
<script lang="ts">
  import Page from '../../components/Page.svelte';
  import WithSettings from '../settings/WithSettings.svelte';
  import HoursEditor from './HoursEditor.svelte';
</script>

<Page
  title="Hours"
  subtitle="When new tickets are taken. The rest is quiet, though running work always finishes."
>
  <WithSettings>
    {#snippet children(saved)}<HoursEditor {saved} />{/snippet}
  </WithSettings>
</Page>
