<!-- @component Asks for a host's token, or for the variable or the command that gives it. -->
<script lang="ts">
  import { ExternalLink } from '@lucide/svelte';

  import type { TokenNeed } from '../api/types';
  import Button from '../components/Button.svelte';
  import Field from '../components/Field.svelte';
  import TokenField from '../components/TokenField.svelte';
  import { sourceOf, type TokenAnswer } from './token';

  interface Props {
    need: TokenNeed;
    path: 'token' | 'trackerToken';
    answer: TokenAnswer;
    onchange?: () => void;
    /** Called once the pasted token is in the field. */
    onpasted: (field: HTMLInputElement) => void;
  }

  let { need, path, answer = $bindable(), onchange, onpasted }: Props = $props();

  const SOURCE_NAMES = {
    keychain: 'What I paste',
    command: 'A command',
    variable: 'A variable',
  } as const;
  const SOURCE_FIELDS = {
    command: {
      label: 'The command that prints the token',
      hint: 'Its first line is the token.',
      placeholder: 'pass show forge',
    },
    variable: {
      label: 'The variable that holds the token',
      hint: 'It must be set where Nightjar starts.',
      placeholder: 'NIGHTJAR_TOKEN',
    },
  };
  const source = $derived(sourceOf(answer, need));
  const sources = $derived(
    (['keychain', 'command', 'variable'] as const).filter(
      (it) => need.hasKeychain || it !== 'keychain',
    ),
  );
  const scopes = $derived(need.scopes ? ` For ${need.host} it needs ${need.scopes}.` : '');
</script>

<fieldset class="inline wrap" aria-label="Where the token comes from">
  <span class="grow muted">
    {need.hasKeychain ? '' : 'This machine has no keychain.'} Take the token from
  </span>
  {#each sources as option (option)}
    <label class="inline">
      <input
        type="radio"
        name={path}
        checked={source === option}
        onchange={() => (answer.source = option)}
      />{SOURCE_NAMES[option]}
    </label>
  {/each}
</fieldset>
{#if source === 'keychain'}
  <TokenField
    label="Token for {need.host}"
    {need}
    {path}
    storageHint="It is stored in your keychain when you finish."
    placeholder={need.isKnown ? 'One is stored already' : 'Paste it here'}
    bind:value={answer.secret}
    onpaste={({ currentTarget }) => setTimeout(() => onpasted(currentTarget))}
    {onchange}
  />
{:else}
  {const { label, hint, placeholder } = $derived(SOURCE_FIELDS[source])}
  <Field {label} {path} hint={hint + scopes}>
    <input
      spellcheck="false"
      autocomplete="off"
      {placeholder}
      bind:value={() => answer[source], (text) => Object.assign(answer, { source, [source]: text })}
      {onchange}
    />
    {#if need.page}<Button icon={ExternalLink} href={need.page}>Create a token</Button>{/if}
  </Field>
{/if}

<style>
  fieldset {
    column-gap: 16px;
  }
  span {
    min-width: 240px;
  }
  label {
    gap: 6px;
    cursor: pointer;
  }
</style>
