<!-- @component A button that asks before it does what cannot be undone. -->
<script lang="ts">
  import Button from './Button.svelte';
  import Dialog from './Dialog.svelte';
  import Sentence from './Sentence.svelte';

  interface Props {
    label: string;
    question: string;
    consequence: string;
    answer: string;
    onconfirm: () => Promise<unknown>;
  }

  let { label, question, consequence, answer, onconfirm }: Props = $props();
  let isAsking = $state(false);
  const close = (): boolean => (isAsking = false);
</script>

<Button onclick={() => (isAsking = true)}>{label}</Button>
{#if isAsking}
  <Dialog title={question} closeLabel="Keep it" onclose={close}>
    <p class="muted"><Sentence text={consequence} /></p>
    {#snippet buttons()}
      <Button look="danger" onclick={() => onconfirm().finally(close)}>{answer}</Button>
    {/snippet}
  </Dialog>
{/if}
