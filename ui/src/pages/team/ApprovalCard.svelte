<!-- @component One request for approval, with Approve and Deny or with its outcome. -->
<script lang="ts">
  import { api } from '../../api/routes';
  import type { Approval, Category, ApprovalStatus } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import ToneIcon from '../../components/ToneIcon.svelte';
  import { dateAndClock, ticketLabel } from '../../lib/format';
  import type { Tone } from '../../lib/tones';

  const CATEGORIES: Record<Category, string> = {
    question: 'A question',
    money: 'Money',
    irreversible: 'Cannot be undone',
    public: 'Public',
    legal: 'Legal',
    security: 'Security',
    escalation: 'Escalated',
  };

  const STATUSES: Record<ApprovalStatus, { tone: Tone; words: string }> = {
    pending: { tone: 'warn', words: 'It waits for its manager' },
    approved: { tone: 'good', words: 'Approved' },
    denied: { tone: 'bad', words: 'Denied' },
    withdrawn: { tone: 'neutral', words: 'Withdrawn, because its session has ended' },
  };

  let { approval }: { approval: Approval } = $props();
  const { id, asker, category, matter, question, session, title, repo, taskKey, askedAt } =
    $derived(approval);
  const { tone, words } = $derived(STATUSES[approval.standing]);
  const decider = $derived(approval.addressee === null ? 'you' : 'its manager');
  const isDecided = $derived(['approved', 'denied'].includes(approval.standing));
  let note = $state('');
</script>

<div class="panel padded stack">
  <div class="inline">
    <ToneIcon {tone} />
    <h3>{CATEGORIES[category]}</h3>
    <p class="grow muted small clip">
      from <a href="#/runs/{session}">{asker}</a> · {title} · {repo} · {ticketLabel(taskKey)} · {dateAndClock(
        askedAt,
      )}
    </p>
  </div>
  <p class="question">{question}</p>
  {#if matter.type === 'new_workflow'}<pre class="question small">{matter.definition}</pre>{/if}
  {#if approval.awaitsOperator}
    <div class="inline">
      <input
        class="grow"
        aria-label="A note for {asker}"
        placeholder="A note, if you like"
        bind:value={note}
      />
      <Button onclick={() => api.decide(id, { approve: false, note })}>Deny</Button>
      <Button look="primary" onclick={() => api.decide(id, { approve: true, note })}>
        Approve
      </Button>
    </div>
  {:else}
    <p class="outcome" role="status">
      <strong class="toned" data-tone={tone}>
        {words}{isDecided ? ` by ${decider}` : ''}
      </strong>{approval.note ? `: ${approval.note}` : ''}
    </p>
  {/if}
</div>

<style>
  .question {
    white-space: pre-wrap;
  }
  /* As high as the buttons were, so that the next card does not move. */
  .outcome {
    min-height: 32px;
    padding-top: 6px;
  }
  pre {
    padding: 10px 12px;
    border-radius: var(--radius);
    background: var(--sunken);
    font-family: var(--mono);
  }
</style>
