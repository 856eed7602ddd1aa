<!-- @component The Nightjar logo. -->
<script lang="ts">
  import source from '../../../icons/app.svg';

  let { size }: { size: number } = $props();
</script>

<img src={source} alt="" width={size} height={size} />
