<!-- @component One of the pictures that a run's agent has left. -->
<script lang="ts">
  import type { Attachment } from 'svelte/attachments';

  import { api } from '../../api/routes';
  import type { RunId } from '../../api/types';
  import Loaded from '../../components/Loaded.svelte';
  import { Resource } from '../../lib/resource.svelte';

  let { id, name }: { id: RunId; name: string } = $props();

  // An image's own request could not carry the token.
  const picture = new Resource(() => api.picture(id, name));
  const showing =
    (content: Blob): Attachment<HTMLImageElement> =>
    (image) => {
      const address = (image.src = URL.createObjectURL(content));
      return () => URL.revokeObjectURL(address);
    };
</script>

<figure class="panel padded">
  <Loaded from={picture}>
    {#snippet children(content)}<img alt={name} {@attach showing(content)} />{/snippet}
  </Loaded>
  <figcaption class="muted small">{name}</figcaption>
</figure>

<style>
  figure {
    margin: 0;
  }
  img {
    display: block;
    max-width: 100%;
    max-height: 70vh;
    margin-bottom: 6px;
  }
</style>
