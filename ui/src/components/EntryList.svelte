<!-- @component A list with a box for each entry, so that an entry can have several lines. -->
<script lang="ts">
  import { Plus, X } from '@lucide/svelte';
  import { tick } from 'svelte';

  import Button from './Button.svelte';
  import FieldError from './FieldError.svelte';
  import Sentence from './Sentence.svelte';

  interface Props {
    label: string;
    hint: string;
    /** What one entry is called. */
    noun: string;
    /** Whether an entry is a shell command, which may be a script. */
    isCommand?: boolean;
    /** Whether an entry is a sentence, and so is not shown as code. */
    isProse?: boolean;
    path?: string;
    entries: string[];
    onchange: (entries: string[]) => void;
  }

  let {
    label,
    hint,
    noun,
    isCommand = false,
    isProse = false,
    path,
    entries,
    onchange,
  }: Props = $props();

  const isFilled = (text: string): boolean => text.trim() !== '';
  const sameEntries = (a: string[], b: string[]): boolean =>
    JSON.stringify(a.filter(isFilled)) === JSON.stringify(b.filter(isFilled));

  // A box that is still empty must stay on the page, though it is no entry yet.
  let typed = $state.raw<string[]>([]);
  const boxes = $derived.by(() => {
    const texts = sameEntries(typed, entries) ? typed : entries;
    return texts.length ? texts : [''];
  });
  let list = $state<HTMLElement>();

  function update(texts: string[]): void {
    typed = isCommand ? texts : texts.flatMap((text) => text.split('\n'));
    onchange(typed.filter(isFilled));
  }

  async function addAt(index: number): Promise<void> {
    const empty = boxes.findIndex((text) => !isFilled(text));
    if (empty < 0) typed = boxes.toSpliced(index, 0, '');
    await tick();
    list?.querySelectorAll('textarea')[empty < 0 ? index : empty]?.focus();
  }

  /** Two commands must not become one script by accident: only its last line could fail it. */
  function onkeydown(event: KeyboardEvent, index: number): void {
    const isScript = isCommand && (event.shiftKey || boxes[index]?.includes('\n'));
    if (event.key !== 'Enter' || event.isComposing || isScript) return;
    event.preventDefault();
    void addAt(index + 1);
  }
</script>

<div
  class={['entries', { prose: isProse }]}
  role="group"
  aria-label={label}
  data-setting={label}
  data-key={path}
  bind:this={list}
>
  <div class="inline">
    <span class="grow">
      <span class="name">{label}</span>
      <span class="muted small"><Sentence text={hint} /></span>
    </span>
    <Button look="quiet" icon={Plus} onclick={() => void addAt(boxes.length)}>Add a {noun}</Button>
  </div>
  {#each boxes as text, index (index)}
    <div class="inline entry">
      <textarea
        rows={text.split('\n').length}
        spellcheck="false"
        aria-label={index ? `${label}, ${index + 1}` : label}
        bind:value={() => text, (changed) => update(boxes.with(index, changed))}
        onkeydown={(event) => onkeydown(event, index)}></textarea>
      <Button
        look="quiet"
        icon={X}
        aria-label="Remove {noun} {index + 1}"
        disabled={boxes.length === 1 && !text}
        onclick={async () => update(boxes.toSpliced(index, 1))}
      />
    </div>
    {#if text.trim().includes('\n')}
      <span class="muted small">
        These lines are one script. Its last command decides the result.
      </span>
    {/if}
  {/each}
  <FieldError {path} />
</div>

<style>
  .entries {
    display: grid;
    gap: 5px;
  }
  .name {
    display: block;
    font-weight: 500;
  }
  .entry {
    align-items: start;
  }
  textarea {
    font: 12px/20px var(--mono);
    resize: none;
  }
  .prose textarea {
    font: inherit;
  }
</style>
