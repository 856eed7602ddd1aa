<!-- @component A ready ticket, with its position in the queue. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  import type { Ticket } from '../api/types';
  import { ticketLabel } from '../lib/format';

  let { ticket, position, children }: { ticket: Ticket; position: number; children?: Snippet } =
    $props();
  const remark = $derived(
    [
      ticket.isFirst ? 'put first' : ticket.reason,
      ticket.stacksOn && `builds on ${ticketLabel(ticket.stacksOn)}`,
    ]
      .filter(Boolean)
      .join(' · '),
  );
</script>

<li class="row row-stop" tabindex="-1">
  <span class="place muted figure">{position}</span>
  <div class="grow">
    <p class="title clip">{ticket.title}</p>
    <p class="muted small clip">
      {ticket.repo} · {ticketLabel(ticket.key)}{remark ? ` · ${remark}` : ''}
    </p>
  </div>
  {@render children?.()}
</li>

<style>
  .place {
    min-width: 16px;
    text-align: center;
  }
  .title {
    font-weight: 500;
  }
</style>
