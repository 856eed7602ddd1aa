<!-- @component The wizard's step that asks for a repository's folder or address. -->
<script lang="ts">
  import { FolderOpen } from '@lucide/svelte';
  import { isTauri } from '@tauri-apps/api/core';
  import { open } from '@tauri-apps/plugin-dialog';

  import Button from '../components/Button.svelte';
  import Callout from '../components/Callout.svelte';
  import Field from '../components/Field.svelte';
  import type { Answers } from './answers.svelte';
  import Step from './Step.svelte';

  let { answers, isFirst }: { answers: Answers; isFirst: boolean } = $props();

  async function browse(): Promise<void> {
    answers.source =
      (await open({ directory: true, title: 'Choose a repository' })) ?? answers.source;
  }
</script>

<Step
  title="Which repository?"
  subtitle="Nightjar works out the rest from it, and shows you what it has found."
  busyText="Trying the repository. A large one takes a moment…"
  before={() => Promise.all([answers.locate(), isFirst && answers.findAgents()])}
  onback={isFirst ? () => (answers.step = 'welcome') : undefined}
  onnext={() => (answers.step = answers.needsToken ? 'token' : 'confirm')}
>
  <Field
    path="source"
    label="Folder or address"
    hint="Such as `~/code/app` or `git@github.com:acme/app.git`."
  >
    <input
      required
      spellcheck="false"
      bind:value={answers.source}
      {@attach (input) => input.focus()}
    />
    {#if isTauri()}<Button icon={FolderOpen} onclick={browse}>Browse…</Button>{/if}
  </Field>
  <Callout
    tone="neutral"
    text="Nightjar works in a clone of its own. It never writes your files or the default branch."
  />
</Step>
