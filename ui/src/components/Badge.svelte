<!-- @component A run's status, as a coloured label. -->
<script lang="ts">
  import type { RunStatus } from '../api/types';
  import { capitalised } from '../lib/format';
  import { STATUS_TONES } from '../lib/tones';

  let { status, label }: { status: RunStatus; label?: string } = $props();
</script>

<span data-tone={STATUS_TONES[status]}>{label ?? capitalised(status)}</span>

<style>
  span {
    flex: none;
    min-width: 76px;
    padding: 2px 8px;
    border-radius: 99px;
    background: var(--wash);
    color: var(--tone);
    font-size: 12px;
    font-weight: 500;
    text-align: center;
    white-space: nowrap;
  }
</style>
