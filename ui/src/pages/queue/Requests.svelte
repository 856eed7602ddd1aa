<!-- @component The runs that were asked for in the last day, and what became of each. -->
<script lang="ts">
  import type { Request } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Section from '../../components/Section.svelte';
  import Sentence from '../../components/Sentence.svelte';
  import ToneIcon from '../../components/ToneIcon.svelte';
  import { outcomeOf } from '../../lib/requests.svelte';
  import ShowMoreRows from './ShowMoreRows.svelte';

  let { requests }: { requests: Request[] } = $props();
  const newestFirst = $derived([...requests].reverse());
</script>

{#if requests.length}
  <Section title="Asked for in the last day" count={requests.length}>
    <ul class="panel">
      <ShowMoreRows items={newestFirst} keyOf={({ id }) => id}>
        {#snippet row(request)}
          {const { text, tone } = $derived(outcomeOf(request))}
          <li class="row row-stop" tabindex="-1">
            <ToneIcon {tone} />
            <div class="grow">
              <p class="clip">{request.title}</p>
              <p class="muted small"><Sentence {text} /></p>
            </div>
            {#if request.state === 'started'}
              <Button href="#/runs/{request.run}">See the run</Button>
            {/if}
          </li>
        {/snippet}
      </ShowMoreRows>
    </ul>
  </Section>
{/if}
