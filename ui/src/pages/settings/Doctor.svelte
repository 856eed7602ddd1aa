<!-- @component Runs the checks of `nightjar doctor`, and lists their results. -->
<script lang="ts">
  import { Stethoscope } from '@lucide/svelte';

  import { api } from '../../api/routes';
  import type { Section as Findings } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import Checks from '../../components/Checks.svelte';
  import Section from '../../components/Section.svelte';

  let sections = $state.raw<Findings[]>([]);
</script>

<Section title="Will tonight work?">
  <div
    class="panel"
    {@attach (node) => void (sections.length && node.scrollIntoView({ block: 'center' }))}
  >
    <div class="row" data-setting="Run the checks">
      <p class="grow muted">
        Tries the agent, the tokens, a commit and a push, as <code>nightjar doctor</code> does. It changes
        nothing.
      </p>
      <Button icon={Stethoscope} onclick={async () => (sections = await api.doctor())}>
        Run the checks
      </Button>
    </div>
  </div>
  {#each sections as section (section)}
    <h3 class="muted small">{section.title}</h3>
    <Checks checks={section.checks} />
  {/each}
</Section>
