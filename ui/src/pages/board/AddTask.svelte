<!-- @component The dialog that adds a task to a repository's backlog. -->
<script lang="ts">
  import { api } from '../../api/routes';
  import type { BacklogBoard, Proposal } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Callout from '../../components/Callout.svelte';
  import Dialog from '../../components/Dialog.svelte';
  import Field from '../../components/Field.svelte';
  import SuggestionInput from '../../components/SuggestionInput.svelte';
  import { AsyncAction } from '../../lib/resource.svelte';

  interface Props {
    repo: string;
    board: BacklogBoard;
    onadded: (proposal: Proposal) => Promise<void>;
    onclose: () => void;
  }

  let { repo, board, onadded, onclose }: Props = $props();

  const task = $state({
    title: '',
    description: '',
    priority: null as number | null,
    timeout: null,
    arc: '',
  });
  let after = $state('');
  const adding = new AsyncAction();
  const open = $derived(
    board.columns
      .filter(({ stage }) => stage !== 'done')
      .flatMap(({ tasks }) => tasks.map(({ key }) => key)),
  );

  function onsubmit(event: SubmitEvent): void {
    event.preventDefault();
    if (adding.isBusy) return;
    void adding.run(async () =>
      onadded(await api.addToBacklog(repo, { task: { ...task, dependencies: after.split(',') } })),
    );
  }
</script>

<Dialog title="Add a task to {repo}" closeLabel="Cancel" isWide {onclose}>
  <form id="new-task" class="stack" {onsubmit}>
    <Field label="Title"><input required bind:value={task.title} /></Field>
    <Field label="What should be done, and how to tell that it is">
      <textarea rows="5" bind:value={task.description}></textarea>
    </Field>
    <div class="columns">
      <Field label="Arc">
        <SuggestionInput options={board.arcs} placeholder="None" bind:value={task.arc} />
      </Field>
      <Field label="Priority">
        <input type="number" placeholder="1 goes first" bind:value={task.priority} />
      </Field>
      <Field label="Depends on">
        <SuggestionInput options={open} placeholder="Nothing" bind:value={after} />
      </Field>
    </div>
  </form>
  <Callout
    tone={adding.failure ? 'bad' : 'neutral'}
    text={adding.failure?.message ??
      'Nightjar never writes the default branch. It pushes the task on a branch of its own, with a pull request if there is a forge, for you to merge.'}
  />
  {#snippet buttons()}
    <Button look="primary" type="submit" form="new-task" isBusy={adding.isBusy}>Push it</Button>
  {/snippet}
</Dialog>
