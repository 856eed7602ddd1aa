<!-- @component A comment on a line that has not been sent yet. Enter ends it, and Shift+Enter adds a line. -->
<script lang="ts">
  import { X } from '@lucide/svelte';

  import type { LineComment } from '../../../api/types';
  import Button from '../../../components/Button.svelte';
  import { onEnter } from '../../../lib/keys';

  interface Props {
    comment: LineComment;
    wantsFocus: boolean;
    oninput: (text: string) => void;
    ondone: () => void;
  }

  let { comment, wantsFocus, oninput, ondone }: Props = $props();
  let box = $state<HTMLElement>();
  $effect(() => (wantsFocus ? box?.focus() : undefined));

  function onkeydown(event: KeyboardEvent): void {
    if (event.key === 'Escape') ondone();
    onEnter(ondone)(event);
  }

  function remove(): void {
    oninput('');
    ondone();
  }
</script>

<div class="inline">
  <textarea
    class="grow"
    rows="2"
    aria-label="Your comment on line {Math.abs(comment.line)}"
    placeholder="What should change here?"
    value={comment.text}
    bind:this={box}
    oninput={({ currentTarget }) => oninput(currentTarget.value)}
    {onkeydown}></textarea>
  <Button look="quiet" icon={X} aria-label="Remove the comment" onclick={remove} />
</div>
<p class="muted small">Not sent yet. It goes with “Ask for changes”.</p>

<style>
  p {
    margin-top: 4px;
  }
</style>
