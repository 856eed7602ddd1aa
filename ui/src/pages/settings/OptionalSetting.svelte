<!--
  @component
  A text field for an optional setting. Left empty, the setting is taken out of the file.
-->
<script lang="ts">
  import Field from '../../components/Field.svelte';
  import SuggestionInput from '../../components/SuggestionInput.svelte';
  import { settings } from '../../lib/settings.svelte';

  interface Props {
    label: string;
    hint?: string;
    placeholder: string;
    path: string;
    /** A list is typed with commas. */
    saved: string | string[] | null;
    options?: string[];
    /** Whether a default would take its place, so that "none" must be written out. */
    isDefaulted?: boolean;
  }

  let {
    label,
    hint,
    placeholder,
    path,
    saved,
    options = [],
    isDefaulted = false,
  }: Props = $props();

  function valueOf(text: string): Props['saved'] {
    const value = Array.isArray(saved)
      ? text
          .split(',')
          .map((it) => it.trim())
          .filter(Boolean)
      : text.trim();
    return value.length || isDefaulted ? value : null;
  }

  const before = $derived(saved?.length || isDefaulted ? saved : null);
  const value = $derived(settings.get(path, before));
  // A comma or a space at the end must stay in the box, though it changes nothing yet.
  let typed = $state('');
</script>

<Field {label} {hint} {path}>
  <SuggestionInput
    {options}
    {placeholder}
    bind:value={
      () => (String(valueOf(typed)) === String(value) ? typed : [value ?? []].flat().join(', ')),
      (text) => settings.set(path, before, valueOf((typed = text ?? '')))
    }
  />
</Field>
