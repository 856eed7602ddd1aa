<!-- @component How a change that was pushed reaches the default branch. -->
<script lang="ts">
  import { GitPullRequest } from '@lucide/svelte';

  import type { Proposal } from '../api/types';
  import Button from './Button.svelte';
  import Callout from './Callout.svelte';

  let { proposal }: { proposal: Proposal } = $props();
  const { branch, base, prUrl } = $derived(proposal);
  const text = $derived(
    `It is on the branch \`${branch}\`. Merge ${prUrl ? 'its pull request' : 'that'} into \`${base}\`, and it is in the backlog.`,
  );
</script>

<Callout tone="good" {text}>
  {#if prUrl}<Button icon={GitPullRequest} href={prUrl}>Open pull request</Button>{/if}
</Callout>
