<!-- @component A result's verdict, as a coloured label. -->
<script lang="ts">
  import type { ResultVerdict } from '../../api/types';
  import { RESULT_VERDICTS } from '../../lib/tones';

  let { verdict }: { verdict: ResultVerdict | null } = $props();
  const { name, tone } = $derived(
    verdict ? RESULT_VERDICTS[verdict.level] : { name: 'Report', tone: 'neutral' },
  );
</script>

<span data-tone={tone}>{name}</span>

<style>
  span {
    flex: none;
    padding: 1px 8px;
    border-radius: 99px;
    background: var(--wash);
    color: var(--tone);
    font-size: 12px;
    font-weight: 500;
    white-space: nowrap;
  }
</style>
