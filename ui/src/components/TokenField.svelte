<!-- @component A password field for a token, with a link to where one is created. -->
<script lang="ts">
  import { ExternalLink } from '@lucide/svelte';
  import type { HTMLInputAttributes } from 'svelte/elements';

  import type { TokenNeed } from '../api/types';
  import Button from './Button.svelte';
  import Field from './Field.svelte';

  interface Props extends Pick<HTMLInputAttributes, 'onchange' | 'onpaste' | 'placeholder'> {
    label: string;
    need?: TokenNeed | null;
    /** What becomes of the token. */
    storageHint: string;
    path?: string;
    value: string;
  }

  let { label, need, storageHint, path = 'token', value = $bindable(), ...rest }: Props = $props();
</script>

<Field {label} {path} hint={need?.scopes ? `It needs ${need.scopes}. ${storageHint}` : storageHint}>
  <input type="password" autocomplete="off" bind:value {...rest} />
  {#if need?.page}<Button icon={ExternalLink} href={need.page}>Create a token</Button>{/if}
</Field>
