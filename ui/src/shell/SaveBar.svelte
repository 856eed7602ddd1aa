<!--
  @component
  The bar that saves or discards changed settings. Saving is a step of its own, because half-painted
  hours must not start an agent.
-->
<script lang="ts">
  import { untrack } from 'svelte';

  import { live } from '../api/live.svelte';
  import Button from '../components/Button.svelte';
  import Sentence from '../components/Sentence.svelte';
  import { settings } from '../lib/settings.svelte';
  import { toast } from '../lib/toast.svelte';

  const failure = $derived(settings.saving.failure);
  const status = $derived.by(() => {
    if (!failure) return 'You have unsaved changes.';
    const { field, message } = failure;
    const cause = field ? `for \`${field.path}\`, ${field.advice}` : message;
    return `Nothing was saved: ${cause.replace(/\.$/, '')}.`;
  });
  const isDirty = $derived(settings.isDirty);

  $effect(() => {
    void live.settingsRevision;
    untrack(settings.refresh);
  });

  async function save(): Promise<void> {
    const before = settings.saved?.revision;
    toast.close();
    if (!(await settings.save()) || settings.isDirty) return;
    const hasChanged = settings.saved?.revision !== before;
    toast.show(hasChanged ? 'Saved to workspace.toml' : 'All is saved already');
  }

  function onkeydown(event: KeyboardEvent): void {
    if (event.key.toLowerCase() !== 's' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    // A dialog has a button of its own, and what is typed there is no part of this save.
    if (!document.querySelector('dialog[open]')) void save();
  }
</script>

<svelte:window {onkeydown} />

{#if isDirty}
  <section class="inline" aria-label="Unsaved changes">
    <p class="grow toned" data-tone={failure ? 'bad' : 'neutral'} role="status">
      <Sentence text={status} />
    </p>
    <Button onclick={settings.discard}>
      {failure?.code === 'conflict' ? 'Load the file again' : 'Discard'}
    </Button>
    <Button look="primary" isBusy={settings.saving.isBusy} onclick={() => void save()}>Save</Button>
  </section>
{/if}

<style>
  section {
    padding: 12px 20px 12px 32px;
    border-top: 1px solid var(--line);
    background: var(--surface);
  }
</style>
