<!-- @component Placeholder rows that are shown while something loads. -->
<script lang="ts">
  const WIDTHS = [46, 62, 38];
</script>

<div class="panel" role="status">
  <span class="unseen">Loading</span>
  {#each WIDTHS as width (width)}
    <div class="row"><i style:width="{width}%"></i></div>
  {/each}
</div>

<style>
  .panel {
    position: relative;
  }
  .row {
    height: 52px;
  }
  i {
    height: 10px;
    border-radius: 5px;
    background: var(--sunken);
    animation: breathe 0.9s ease-in-out infinite alternate;
  }
  @keyframes breathe {
    to {
      opacity: 0.4;
    }
  }
</style>
