<!-- @component A repository's routing rules. -->
<script lang="ts">
  import { Plus, X } from '@lucide/svelte';

  import type { RouteRule } from '../../api/types';
  import Button from '../../components/Button.svelte';
  import FieldError from '../../components/FieldError.svelte';
  import { settings } from '../../lib/settings.svelte';

  let { path, saved, employees }: { path: string; saved: RouteRule[]; employees: string[] } =
    $props();

  const PARTS = ['project', 'label', 'component'] as const;
  const routes = $derived(settings.get(path, saved));
  const update = (changed: RouteRule[]): void => settings.set(path, saved, changed);
</script>

<div class="stack">
  <div class="inline">
    <div class="grow">
      <h4>Routes</h4>
      <p class="muted small">
        Of the tickets that other repositories see too, it takes those that match a rule.
      </p>
    </div>
    <Button look="quiet" icon={Plus} onclick={() => update([...routes, {}])}>Add a rule</Button>
  </div>
  {#each routes as route, index (index)}
    <div class="inline">
      {#each PARTS as part (part)}
        <input
          spellcheck="false"
          placeholder="Any {part}"
          aria-label="The {part} of rule {index + 1}"
          bind:value={
            () => route[part] ?? '',
            (name) => update(routes.with(index, { ...route, [part]: name || undefined }))
          }
        />
      {/each}
      {#if employees.length}
        <select
          aria-label="The employee of rule {index + 1}"
          bind:value={
            () => route.employee ?? '',
            (name) => update(routes.with(index, { ...route, employee: name || undefined }))
          }
        >
          <option value="">The usual employee</option>
          {#each employees as name (name)}<option>{name}</option>{/each}
        </select>
      {/if}
      <Button
        look="quiet"
        icon={X}
        aria-label="Remove rule {index + 1}"
        onclick={async () => update(routes.toSpliced(index, 1))}
      />
    </div>
  {/each}
  <FieldError {path} />
</div>

<style>
  h4 {
    font: inherit;
    font-weight: 500;
  }
  input,
  select {
    flex: 1;
    min-width: 0;
  }
</style>
