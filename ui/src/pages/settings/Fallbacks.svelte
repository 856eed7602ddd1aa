<!-- @component The agents that take over from the first of a list, in their order. -->
<script lang="ts" module>
  /** Choosing an agent that is in the list already swaps the two, so that neither is dropped. */
  export function withAgent(chosen: string[], position: number, name: string): string[] {
    const [other, replaced] = [chosen.indexOf(name), chosen[position]];
    if (replaced === undefined) return [...chosen, name];
    return (other < 0 ? chosen : chosen.with(other, replaced)).with(position, name);
  }
</script>

<script lang="ts">
  import { Plus, X } from '@lucide/svelte';

  import Button from '../../components/Button.svelte';

  interface Props {
    agents: string[];
    /** The whole list, with its first. */
    chosen: string[];
    onchange: (chosen: string[]) => void;
  }

  let { agents, chosen, onchange }: Props = $props();
  const unused = $derived(agents.find((name) => !chosen.includes(name)));
</script>

<div class="grow fallbacks">
  <div class="inline">
    <span class="grow">
      <span class="name">Fallback agents</span>
      <span class="muted small">
        The next takes over if one is missing, logged out or at its limit.
      </span>
    </span>
    <Button
      look="quiet"
      icon={Plus}
      disabled={!unused}
      onclick={() => unused && onchange([...chosen, unused])}
    >
      Add a fallback
    </Button>
  </div>
  {#each chosen.slice(1) as name, index (index)}
    {const position = $derived(index + 1)}
    <div class="inline choice">
      <Button
        look="quiet"
        icon={X}
        aria-label="Remove fallback {position}"
        onclick={async () => onchange(chosen.toSpliced(position, 1))}
      />
      <select
        aria-label="Fallback {position}"
        bind:value={() => name, (other) => onchange(withAgent(chosen, position, other))}
      >
        {#each new Set([...agents, name]) as option (option)}<option>{option}</option>{/each}
      </select>
    </div>
  {/each}
</div>

<style>
  .fallbacks {
    display: grid;
    gap: 5px;
  }
  .name {
    display: block;
    font-weight: 500;
  }
  .choice {
    justify-content: end;
  }
  select {
    width: 150px;
  }
</style>
