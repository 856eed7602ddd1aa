<!-- @component The field for the address of a webhook relay. -->
<script lang="ts">
  import Field from './Field.svelte';

  let { value = $bindable() }: { value: string } = $props();
</script>

<Field
  path="relay"
  label="The relay’s address"
  hint="A `nightjar-relay` that you run. It learns only which thing has changed. The token must be allowed to manage the repository’s webhooks."
>
  <input spellcheck="false" placeholder="https://relay.example.com" bind:value />
</Field>
