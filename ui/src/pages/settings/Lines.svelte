<!-- @component A list in the settings, one entry to a line. -->
<script lang="ts">
  import Field from '../../components/Field.svelte';
  import { settings } from '../../lib/settings.svelte';

  let { label, hint, path, saved }: { label: string; hint: string; path: string; saved: string[] } =
    $props();

  const linesOf = (text: string): string[] =>
    text
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean);
  const entries = $derived(settings.get(path, saved));
  // A line that is still empty must stay in the box, though it is no entry yet.
  let typed = $state('');
</script>

<Field {label} {hint}>
  <textarea
    rows={Math.max(1, entries.length, typed.split('\n').length)}
    spellcheck="false"
    bind:value={
      () => (linesOf(typed).join('\n') === entries.join('\n') ? typed : entries.join('\n')),
      (value) => settings.set(path, saved, linesOf((typed = value)))
    }></textarea>
</Field>

<style>
  textarea {
    font: 12px/20px var(--mono);
    resize: none;
  }
</style>
