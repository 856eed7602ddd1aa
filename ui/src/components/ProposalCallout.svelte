<!-- @component How a change that was pushed reaches the default branch. -->
<script lang="ts">
  import { GitPullRequest } from '@lucide/svelte';

  import type { Proposal } from '../api/types';
  import Button from './Button.svelte';
  import Callout from './Callout.svelte';

  /** `outcome` is what merging it achieves. */
  let { proposal, outcome = 'it is in the backlog' }: { proposal: Proposal; outcome?: string } =
    $props();
  const { branch, base, prUrl } = $derived(proposal);
  const text = $derived(
    `It is on the branch \`${branch}\`. Merge ${prUrl ? 'its pull request' : 'that'} into \`${base}\`, and ${outcome}.`,
  );
</script>

<Callout tone="good" {text}>
  {#if prUrl}<Button icon={GitPullRequest} href={prUrl}>Open pull request</Button>{/if}
</Callout>
