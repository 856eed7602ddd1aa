<!-- @component The wizard's row for branches, commits and pull requests. -->
<script lang="ts">
  import Field from '../components/Field.svelte';
  import Setting from '../components/Setting.svelte';
  import Switch from '../components/Switch.svelte';
  import { CONVENTIONS, USUAL_BRANCH } from '../lib/conventions';
  import type { Answers } from './answers.svelte';
  import ConfirmRow from './ConfirmRow.svelte';

  let { answers }: { answers: Answers } = $props();

  const commits = $derived(answers.checks.find(({ subject }) => subject === 'conventions')?.detail);
  const summary = $derived.by(() => {
    const { branch = '', labels = '', reviewers = '' } = answers.conventions ?? {};
    const parts = [
      `Branches are called \`${branch.trim() || USUAL_BRANCH}\``,
      labels.trim() && `pull requests get the label ${labels.trim()}`,
      reviewers.trim() && `reviews go to ${reviewers.trim()}`,
      answers.repo?.signOff && 'commits are signed off',
    ];
    return parts.filter(Boolean).join(', ');
  });
</script>

{#if answers.conventions && answers.repo}
  <ConfirmRow name="Style" {summary} note={commits}>
    <Field {...CONVENTIONS.branch} path="repos.*.branch">
      <input placeholder={USUAL_BRANCH} bind:value={answers.conventions.branch} />
    </Field>
    {#if answers.findings?.forge}
      <div class="columns">
        <Field {...CONVENTIONS.labels}>
          <input placeholder="None" bind:value={answers.conventions.labels} />
        </Field>
        <Field {...CONVENTIONS.reviewers}>
          <input placeholder="Nobody" bind:value={answers.conventions.reviewers} />
        </Field>
      </div>
    {/if}
    <div class="panel">
      <Setting {...CONVENTIONS.signOff}><Switch bind:checked={answers.repo.signOff} /></Setting>
    </div>
  </ConfirmRow>
{/if}
