<!-- @component The wizard's questions about branches, commits and pull requests. -->
<script lang="ts">
  import Field from '../components/Field.svelte';
  import Section from '../components/Section.svelte';
  import Setting from '../components/Setting.svelte';
  import Switch from '../components/Switch.svelte';
  import { CONVENTIONS, USUAL_BRANCH } from '../lib/conventions';
  import type { Answers } from './answers.svelte';

  let { answers }: { answers: Answers } = $props();
</script>

{#if answers.conventions}
  <Section title="Commits and pull requests">
    <div class="panel padded stack">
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
    </div>
    <div class="panel">
      <Setting {...CONVENTIONS.signOff}><Switch bind:checked={answers.signsOff} /></Setting>
    </div>
  </Section>
{/if}
