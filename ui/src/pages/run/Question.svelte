<!-- @component An agent's question, with its answer or a box to give one. -->
<script lang="ts">
  import { api } from '../../api/routes';
  import type { RunId } from '../../api/types';
  import MessageForm from '../../components/MessageForm.svelte';
  import { announce } from './retry';

  interface Props {
    run: RunId;
    question: string;
    answer?: string | null;
    isOpen: boolean;
  }
  let { run, question, answer = null, isOpen }: Props = $props();
</script>

<div class="stack">
  <p>{question}</p>
  {#if answer}
    <p><span class="muted">You answered:</span> {answer}</p>
  {:else if isOpen}
    <MessageForm
      label="Your answer"
      placeholder="Your answer"
      action="Answer"
      onsend={(text) => api.answer(run, { text }).then(announce)}
    />
  {/if}
</div>

<style>
  .stack {
    gap: 8px;
  }

  p {
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
</style>
