<!-- @component Asks before results are merged. It shows the commits that will be, and takes the method. -->
<script lang="ts">
  import { GitMerge } from '@lucide/svelte';

  import { api } from '../../api/routes';
  import type { MergeMethod, RepoName } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Callout from '../../components/Callout.svelte';
  import Dialog from '../../components/Dialog.svelte';
  import Field from '../../components/Field.svelte';
  import Sentence from '../../components/Sentence.svelte';
  import { AsyncAction, Resource } from '../../lib/resource.svelte';
  import type { Chosen } from './choices';
  import VerdictBadge from './VerdictBadge.svelte';

  let {
    chosen,
    onclose,
    onconfirm,
  }: { chosen: Chosen[]; onclose: () => void; onconfirm: () => void } = $props();

  const METHOD_NAMES: Record<MergeMethod, string> = {
    merge: 'Merge commit',
    squash: 'Squash',
    rebase: 'Rebase',
    'rebase-merge': 'Rebase, then a merge commit',
    'fast-forward': 'Fast-forward',
  };

  const needsOverruling = ({ result }: Chosen): boolean =>
    result.verdict?.level === 'blocked' || result.pull?.hasUnreadChecks === true;
  const repos = $derived(
    chosen
      .map(({ result }) => result.repo)
      .filter((repo, place, all) => all.indexOf(repo) === place),
  );
  const allowed = new Resource(() =>
    Promise.all(repos.map(async (repo) => ({ repo, methods: await api.mergeMethods(repo) }))),
  );
  const picked = $state<Record<RepoName, MergeMethod>>({});
  const asking = new AsyncAction();
  const isSeveral = $derived(chosen.length > 1);
  const failure = $derived(asking.failure ?? allowed.failure);

  async function merge(): Promise<void> {
    const results = chosen.map((it) => ({
      run: it.result.id,
      commit: it.commit,
      method: picked[it.result.repo] ?? null,
      anyway: needsOverruling(it),
    }));
    onconfirm();
    if (await asking.run(() => api.merge({ results }))) onclose();
  }
</script>

<Dialog
  title={isSeveral ? `Merge these ${chosen.length} in order?` : 'Merge this?'}
  closeLabel="Cancel"
  {onclose}
>
  <ol class="panel">
    {#each chosen as { result, commit } (result.id)}
      <li class="row">
        <div class="grow">
          <p class="clip"><strong>{result.title}</strong></p>
          <p class="muted small">{result.repo} · commit <code>{commit.slice(0, 10)}</code></p>
          {#if result.verdict && result.verdict.level !== 'ready'}<p class="small">
              <Sentence text={result.verdict.reason} />
            </p>{/if}
        </div>
        <VerdictBadge verdict={result.verdict} />
      </li>
    {/each}
  </ol>
  {#each allowed.value ?? [] as { repo, methods } (repo)}
    <Field label={repos.length > 1 ? `Method for ${repo}` : 'Method'}>
      <select onchange={({ currentTarget }) => (picked[repo] = currentTarget.value as MergeMethod)}>
        {#each methods as method (method)}<option value={method}>
            {METHOD_NAMES[method]}
          </option>{/each}
      </select>
    </Field>
  {/each}
  <p class="muted small">
    {isSeveral
      ? 'Each waits for its checks, and the first trouble stops the rest.'
      : 'It waits for its checks.'}
    A branch that has moved is not merged.
  </p>
  {#if failure}<Callout tone="bad" text={failure.message} />{/if}
  {#snippet buttons()}
    {#if chosen.some(needsOverruling)}
      <Button look="danger" icon={GitMerge} onclick={merge}>Merge anyway</Button>
    {:else}
      <Button look="primary" icon={GitMerge} autofocus onclick={merge}>
        {isSeveral ? 'Merge them' : 'Merge it'}
      </Button>
    {/if}
  {/snippet}
</Dialog>
