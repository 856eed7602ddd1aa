<!--
  @component
  The wizard's step for choosing where tickets come from, and the set-up and check commands.
-->
<script lang="ts">
  import { Inbox, Tag } from '@lucide/svelte';

  import { Failure } from '../api/http';
  import type { TrackerInfo, TrackerKind } from '../api/types';
  import Button from '../components/Button.svelte';
  import Callout from '../components/Callout.svelte';
  import Checks from '../components/Checks.svelte';
  import Empty from '../components/Empty.svelte';
  import EntryList from '../components/EntryList.svelte';
  import Field from '../components/Field.svelte';
  import Section from '../components/Section.svelte';
  import Skeleton from '../components/Skeleton.svelte';
  import TicketRow from '../components/TicketRow.svelte';
  import type { StepProps } from './answers.svelte';
  import Step from './Step.svelte';
  import { noToken } from './token';
  import TrackerFields from './TrackerFields.svelte';

  let { answers, ...navigation }: StepProps = $props();

  const SHOWN = 4;
  const { ready, waiting } = $derived(answers.findings?.queue ?? { ready: [], waiting: [] });
  const reading = $derived(answers.findings?.checks.find((it) => it.subject === 'tickets'));
  const trust = $derived(answers.findings?.checks.find((it) => it.subject === 'trust'));
  const tracker = $derived(answers.repo?.tracker ?? answers.findings?.tracker);
  // A forge's own issues come first, and those of other forges last.
  const distance = ({ forge }: TrackerInfo): number =>
    forge ? (forge === answers.findings?.forge ? 0 : 2) : 1;
  const kinds = $derived(
    answers.findings?.trackers.toSorted((a, b) => distance(a) - distance(b)) ?? [],
  );
  const kind = $derived(kinds.find(({ name }) => name === tracker));
  let isReading = $state(false);
  let mistake = $state.raw<Failure>();
  // Before anything is typed, an empty field is no mistake yet.
  let isUntouched = $state(false);
  let latest = Promise.resolve();

  function read({ isFirstRead = false } = {}): Promise<void> {
    isUntouched = isFirstRead;
    return (latest = examine());
  }

  async function examine(): Promise<void> {
    [isReading, mistake] = [true, undefined];
    await answers.examine().catch((thrown: unknown) => (mistake = Failure.from(thrown)));
    isReading = false;
  }

  async function choose(source: TrackerKind): Promise<void> {
    const unset = {
      taskQuery: undefined,
      trackerUrl: undefined,
      trackerProject: undefined,
      trackerUser: undefined,
      statuses: {},
    };
    if (answers.repo) Object.assign(answers.repo, unset, { tracker: source });
    answers.trackerToken = noToken();
    await read({ isFirstRead: true });
  }

  /** A failure that has only just come up is left to be read. */
  async function canContinue(): Promise<boolean> {
    const wasReading = isReading;
    await latest;
    if (mistake) throw mistake;
    return !(wasReading && reading?.verdict === 'fail');
  }
</script>

<Step
  title="Where do tickets come from?"
  subtitle="A ticket that is ready becomes one run, and one pull request."
  nextLabel={reading?.verdict === 'fail' && !isReading && !mistake ? 'Continue anyway' : 'Continue'}
  before={canContinue}
  refusal={isUntouched ? undefined : mistake}
  {...navigation}
>
  <fieldset aria-label="Source of tickets">
    {#each [{ name: 'backlog', title: 'The backlog' }, ...kinds] as { name, title } (name)}
      <label class="panel">
        <input
          type="radio"
          name="tracker"
          checked={tracker === name}
          onchange={() => choose(name)}
        />{title}
      </label>
    {/each}
  </fieldset>
  {#if answers.repo && kind}
    <TrackerFields {answers} bind:repo={answers.repo} {kind} {isReading} onchange={() => read()} />
  {:else}
    <p class="muted">Markdown files in <code>backlog/todo/</code>. No account is needed.</p>
  {/if}
  <Section title="Ready now" count={mistake ? 0 : ready.length}>
    {#snippet aside()}{#if waiting.length && !mistake}<p class="muted small">
          {waiting.length} more waiting
        </p>{/if}{/snippet}
    {#if isReading}
      <Skeleton />
    {:else if mistake}
      <Callout tone="neutral" text="The tickets appear here once the fields above are filled in." />
    {:else if ready.length}
      <ol class="panel">
        {#each ready.slice(0, SHOWN) as ticket, index (ticket.key)}<TicketRow
            {ticket}
            position={index + 1}
          />{/each}
        {#if ready.length > SHOWN}<li class="row muted small">
            And {ready.length - SHOWN} more
          </li>{/if}
      </ol>
    {:else if answers.findings?.missingLabel}
      {const label = $derived(answers.findings.missingLabel)}
      <Callout
        tone="warn"
        text={`The tracker has no label "${label}" yet. Nightjar can make it there now, or you can name another above.`}
      >
        <Button icon={Tag} onclick={() => answers.examine(label)}>Make the label</Button>
      </Callout>
    {:else if reading?.verdict === 'fail'}
      <Callout tone="warn" text={reading.detail} />
    {:else if reading}
      <Empty
        icon={Inbox}
        title="No ticket is ready yet"
        text="At the end, Nightjar helps you write the first."
      />
    {:else}
      <Callout
        tone="warn"
        text="The tickets cannot be read until Nightjar has access to the repository. Go back to give it that."
      />
    {/if}
  </Section>
  {#if trust?.verdict === 'warn' && !mistake}<Checks checks={[trust]} />{/if}
  <EntryList
    label="Set-up"
    hint={answers.findings?.likelySetup.length
      ? 'It installs dependencies before the agent starts. Suggested from the repository’s files.'
      : 'Optional. It installs dependencies before the agent starts, such as `npm ci`.'}
    noun="command"
    isCommand
    entries={answers.setup ?? []}
    onchange={(commands) => (answers.setup = commands)}
  />
  <Field
    label="A command that must pass before a pull request is ready"
    hint={answers.findings?.likelyVerify
      ? 'Suggested from the repository’s files.'
      : 'Optional, such as `npm test`.'}
  >
    <input spellcheck="false" bind:value={answers.verify} />
  </Field>
</Step>

<style>
  fieldset {
    display: grid;
    grid-template-columns: repeat(3, 1fr);
    gap: 8px;
  }
  label {
    display: flex;
    align-items: center;
    gap: 10px;
    padding: 10px 12px;
    font-weight: 500;
    cursor: pointer;
  }
  label:has(:checked) {
    border-color: var(--accent-solid);
    background: var(--accent-wash);
  }
</style>
