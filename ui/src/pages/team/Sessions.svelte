<!-- @component A tree of sessions, and its Todos. -->
<script lang="ts">
  import {
    Circle,
    CircleCheck,
    CircleDashed,
    CircleDot,
    CircleSlash,
    CircleX,
  } from '@lucide/svelte';

  import { live } from '../../api/live.svelte';
  import type { RunId, RunStatus, Session, Tree } from '../../api/types';
  import Badge from '../../components/Badge.svelte';
  import { costOf, pluralised } from '../../lib/format';
  import { plainSentence } from '../../lib/sentence';
  import Indent from './Indent.svelte';

  const TODOS = {
    open: { icon: Circle, tone: 'neutral', words: 'Not started' },
    'in-progress': { icon: CircleDashed, tone: 'accent', words: 'In progress' },
    'in-review': { icon: CircleDot, tone: 'accent', words: 'In review' },
    done: { icon: CircleCheck, tone: 'good', words: 'Done' },
    failed: { icon: CircleX, tone: 'bad', words: 'Failed' },
    stopped: { icon: CircleSlash, tone: 'neutral', words: 'Stopped' },
  };

  let { tree, current }: { tree: Tree; current?: RunId } = $props();

  // Only a root ships anything.
  function badge({ status, depth, judgement, kind }: Session): {
    status: RunStatus;
    label?: string;
  } {
    if (!depth || !['shipped', 'reported'].includes(status)) return { status };
    if (kind !== 'reviewer') return { status, label: 'Done' };
    if (judgement === 'approve') return { status, label: 'Approved' };
    return { status: 'waiting', label: judgement ? 'Rejected' : 'No verdict' };
  }

  function facts({ id, employee, agent, rounds, status, reason }: Session): string {
    const latest =
      status === 'running' ? live.activity.get(id)?.text : reason && plainSentence(reason);
    return [
      [employee, agent].filter(Boolean).join(' on '),
      rounds && `${pluralised(rounds, 'round')} of feedback`,
      latest,
    ]
      .filter(Boolean)
      .join(' · ');
  }
</script>

<ul class="panel" aria-label="Sessions">
  {#each tree.sessions as session (session.id)}
    <li class={['row', { current: session.id === current }]}>
      <Indent depth={session.depth} />
      <div class="grow">
        <a
          class="row-link clip"
          href="#/runs/{session.id}"
          aria-current={session.id === current ? 'page' : undefined}
        >
          {session.title}
        </a>
        <p class="muted small clip">{facts(session)}</p>
      </div>
      {#if session.costUsd !== null}<span class="muted small figure">
          {costOf(session)}
        </span>{/if}
      <Badge {...badge(session)} />
    </li>
  {/each}
</ul>
{#if tree.todos.length}
  <ul class="panel" aria-label="Todos">
    {#each tree.todos as todo (todo.id)}
      {const look = $derived(TODOS[todo.state])}
      <li class="row">
        <span class="inline toned" data-tone={look.tone}>
          <look.icon size={16} aria-hidden="true" />
        </span>
        <span class="muted small figure">Todo {todo.id}</span>
        <span class="grow clip">{todo.title}</span>
        <span class="muted small">{look.words}</span>
      </li>
    {/each}
  </ul>
{/if}

<style>
  .current {
    background: var(--sunken);
  }
</style>
