<!-- @component A text box that offers `options`, and takes any other text too. -->
<script lang="ts">
  import type { HTMLInputAttributes } from 'svelte/elements';

  interface Props extends HTMLInputAttributes {
    options: string[];
    value: string | undefined;
  }

  let { options, value = $bindable(), ...rest }: Props = $props();
  const id = $props.id();
</script>

<input
  spellcheck="false"
  autocomplete="off"
  list={options.length ? id : undefined}
  bind:value
  {...rest}
/>
<datalist {id}>
  {#each new Set(options) as option (option)}<option value={option}></option>{/each}
</datalist>
