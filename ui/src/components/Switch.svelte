<!-- @component An on/off switch. -->
<script lang="ts">
  let { checked = $bindable() }: { checked: boolean } = $props();
</script>

<input type="checkbox" role="switch" bind:checked />

<style>
  input {
    width: 34px;
    height: 20px;
    border-radius: 10px;
    background: radial-gradient(circle, #fff 7px, transparent 8px) 0 0 / 20px 20px no-repeat
      var(--line-strong);
    appearance: none;
    cursor: pointer;
    transition: background-position 0.12s;
  }
  input:checked {
    background-color: var(--accent-solid);
    background-position: 14px 0;
  }
</style>
