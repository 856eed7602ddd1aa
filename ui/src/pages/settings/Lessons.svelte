<!-- @component A repository's lessons, and the button that proposes them for its AGENTS.md. -->
<script lang="ts">
  import { GitPullRequest } from '@lucide/svelte';

  import { api } from '../../api/routes';
  import type { Proposal, RepoSettings } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import ProposalCallout from '../../components/ProposalCallout.svelte';
  import { settings } from '../../lib/settings.svelte';
  import ListSetting from './ListSetting.svelte';

  let { repo, index }: { repo: RepoSettings; index: number } = $props();
  let proposal = $state.raw<Proposal>();
</script>

<ListSetting
  label="Lessons"
  hint="What reviews have taught. Every prompt carries them. There can be 20, of 200 characters each."
  noun="lesson"
  isProse
  path="repos.{index}.lessons"
  saved={repo.lessons}
/>
{#if proposal}
  <ProposalCallout {proposal} outcome="you can remove the lessons here" />
{:else if repo.lessons.length && !settings.isDirty}
  <div>
    <Button
      icon={GitPullRequest}
      onclick={async () => (proposal = await api.proposeLessons(repo.name))}
    >
      Propose them for AGENTS.md
    </Button>
  </div>
{/if}
