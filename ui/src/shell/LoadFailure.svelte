<!-- @component Stands in for a page whose code could not be fetched. -->
<script lang="ts">
  import Button from '../components/Button.svelte';
  import Callout from '../components/Callout.svelte';
  import Page from '../components/Page.svelte';

  let { title }: { title: string } = $props();
</script>

<Page {title}>
  <Callout tone="bad" text="This page could not be loaded. Check that Nightjar is running.">
    <Button onclick={() => location.reload()}>Try again</Button>
  </Callout>
</Page>
