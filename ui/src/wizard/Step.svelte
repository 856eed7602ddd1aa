<!-- @component One step, as a form: Enter goes on, once `before` has succeeded. -->
<script lang="ts">
  import { onDestroy, type Snippet } from 'svelte';

  import type { Failure } from '../api/http';
  import Button from '../components/Button.svelte';
  import FormFailure from '../components/FormFailure.svelte';
  import Page from '../components/Page.svelte';
  import { provideForm } from '../lib/form.svelte';
  import { AsyncAction } from '../lib/resource.svelte';

  interface Props {
    title: string;
    subtitle: string;
    nextLabel?: string;
    busyText?: string;
    /** It may answer `false`, to stay on this step. */
    before?: () => Promise<unknown>;
    /** A refusal that came before the step was submitted. */
    refusal?: Failure;
    onback?: () => void;
    onnext: () => void;
    children: Snippet;
  }

  let {
    title,
    subtitle,
    nextLabel = 'Continue',
    busyText,
    before,
    refusal,
    onback,
    onnext,
    children,
  }: Props = $props();
  const submitting = new AsyncAction();
  provideForm(() => refusal ?? submitting.failure);
  let isDestroyed = false;
  onDestroy(() => (isDestroyed = true));

  function onsubmit(event: SubmitEvent): void {
    event.preventDefault();
    if (!submitting.isBusy)
      void submitting.run(async () => (await before?.()) === false || isDestroyed || onnext());
  }
</script>

<form {onsubmit}>
  <div class="scroller">
    <div class="body">
      <Page {title} {subtitle}>
        {@render children()}
        <FormFailure />
      </Page>
    </div>
  </div>
  <div class="inline buttons">
    <p class="muted" role="status">{submitting.isBusy ? busyText : ''}</p>
    {#if onback}<Button disabled={submitting.isBusy} onclick={onback}>Back</Button>{/if}
    <Button look="primary" type="submit" isBusy={submitting.isBusy}>{nextLabel}</Button>
  </div>
</form>

<style>
  form {
    display: flex;
    flex: 1;
    flex-direction: column;
    min-width: 0;
  }
  .scroller {
    position: relative;
    flex: 1;
    overflow-y: auto;
  }
  .body {
    max-width: 720px;
    margin: 14px auto 0;
  }
  .buttons {
    justify-content: end;
    padding: 12px 20px;
    border-top: 1px solid var(--line);
    background: var(--surface);
  }
</style>
