<!-- @component Asks for a ticket's key, shows what its run would be, and starts it. -->
<script lang="ts">
  import { Zap } from '@lucide/svelte';
  import { onMount, untrack } from 'svelte';

  import { api } from '../../api/routes';
  import type { Preview } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Callout from '../../components/Callout.svelte';
  import Dialog from '../../components/Dialog.svelte';
  import Field from '../../components/Field.svelte';
  import { followRequest } from '../../lib/requests.svelte';
  import { AsyncAction } from '../../lib/resource.svelte';

  let { initial, onclose }: { initial: string; onclose: () => void } = $props();

  let ticket = $state(untrack(() => initial));
  let preview = $state.raw<Preview>();
  const asking = new AsyncAction();

  async function loadPreview(): Promise<void> {
    const asked = ticket;
    const found = await api.preview({ ticket: asked });
    if (asked === ticket) preview = found;
  }

  async function start({ ticket }: Preview): Promise<void> {
    followRequest(await api.runNow(ticket));
    onclose();
  }

  function onsubmit(event: SubmitEvent): void {
    event.preventDefault();
    if (!asking.isBusy) void asking.run(loadPreview);
  }

  onMount(() => void (ticket && asking.run(loadPreview)));
</script>

<Dialog title="Run one ticket" closeLabel="Cancel" isWide {onclose}>
  <form id="run-ticket" {onsubmit}>
    <Field
      label="Its key"
      hint="Such as `PROJ-12` or `app#42`, or the ticket’s web address. It need not match the query, and may have failed before."
    >
      <input
        required
        spellcheck="false"
        bind:value={ticket}
        oninput={() => (preview = undefined)}
      />
    </Field>
  </form>
  {#if preview}
    <h3>{preview.ticket.title}</h3>
    <dl>
      <dt>Repository</dt>
      <dd>{preview.ticket.repo}, because {preview.route}</dd>
      <dt>Branch</dt>
      <dd>{preview.branch}, from {preview.base}</dd>
      <dt>Agent</dt>
      <dd>{preview.agent}{preview.model ? `, with ${preview.model}` : ''}</dd>
      <dt>Checks</dt>
      <dd>{preview.checks.join(', ') || 'None'}</dd>
    </dl>
    <textarea readonly rows="8" wrap="off" aria-label="The prompt" value={preview.prompt}
    ></textarea>
  {/if}
  {#if asking.failure}<Callout tone="bad" text={asking.failure.message} />{/if}
  {#snippet buttons()}
    <!-- Enter only previews, so that pressing it twice starts nothing. -->
    <Button
      look={preview ? 'plain' : 'primary'}
      type="submit"
      form="run-ticket"
      isBusy={asking.isBusy}
    >
      Preview
    </Button>
    <Button
      look="primary"
      icon={Zap}
      disabled={!preview}
      onclick={() => asking.run(async () => preview && start(preview))}
    >
      Run it now
    </Button>
  {/snippet}
</Dialog>

<style>
  dl {
    display: grid;
    grid-template-columns: auto 1fr;
    gap: 4px 16px;
  }
  dt {
    color: var(--muted);
  }
  textarea {
    background: var(--sunken);
    font: 12px/18px var(--mono);
    resize: none;
  }
</style>
