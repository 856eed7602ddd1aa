<!-- @component The row in which one limit is typed. -->
<script lang="ts">
  import type { JsonValue } from '../../api/types';
  import Setting from '../../components/Setting.svelte';
  import { parseLimit, type Limit } from './limits';

  interface Props {
    limit: Omit<Limit, 'path'> & { path: string };
    saved: JsonValue;
    value: JsonValue;
    onchange: (value: JsonValue) => void;
  }

  let { limit, saved, value, onchange }: Props = $props();
  // "2.50" must stay as it is typed, though its value is 2.5.
  let typed = $state('');
  const shown = $derived(parseLimit(typed, saved) === value ? typed : String(value));

  function type(text: string): void {
    typed = text;
    onchange(parseLimit(text, saved));
  }
</script>

<Setting label={limit.label} hint={limit.hint} path={limit.path}>
  <input class="figure" bind:value={() => shown, type} />
</Setting>
