<!-- @component The command that merges a result which has no pull request. -->
<script lang="ts">
  import { Copy } from '@lucide/svelte';

  import Button from '../../components/Button.svelte';
  import { toast } from '../../lib/toast.svelte';

  let { command }: { command: string } = $props();

  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(command);
    toast.show('The command is copied.');
  }
</script>

<p class="muted small">It has no pull request. To merge it, run this in your checkout:</p>
<div class="inline">
  <pre class="grow">{command}</pre>
  <Button icon={Copy} onclick={copy}>Copy</Button>
</div>

<style>
  pre {
    padding: 6px 10px;
    border-radius: var(--radius);
    background: var(--sunken);
    white-space: pre-wrap;
  }
</style>
