<!-- @component The settings for following up on pull requests. -->
<script lang="ts">
  import type { Values } from '../../api/types';
  import Fold from '../../components/Fold.svelte';
  import Section from '../../components/Section.svelte';
  import { PULL_REQUEST_LIMITS, ROUND_LIMITS } from './limits';
  import Limits from './Limits.svelte';
  import OptionalSetting from './OptionalSetting.svelte';

  let { values }: { values: Values } = $props();
</script>

<Section title="Pull requests">
  <div class="panel">
    <Limits limits={PULL_REQUEST_LIMITS} {values} />
    <div class="row">
      <div class="grow">
        <OptionalSetting
          label="Also listen to"
          hint="Logins of people and bots, separated by commas, beside the people with write access."
          placeholder="Nobody else"
          path="pull_requests.trusted"
          saved={values['pull_requests.trusted']}
        />
      </div>
    </div>
  </div>
  <Fold title="How many rounds">
    <div class="panel"><Limits limits={ROUND_LIMITS} {values} /></div>
  </Fold>
</Section>
