<!-- @component The wizard's row for the set-up and the checks, with what they keep and may reach. -->
<script lang="ts">
  import type { RepoDraft } from '../api/types';
  import EntryList from '../components/EntryList.svelte';
  import ConfirmRow from './ConfirmRow.svelte';

  let { repo = $bindable(), ciFiles }: { repo: RepoDraft; ciFiles: string[] } = $props();

  const listed = (commands: string[]): string => commands.map((it) => `\`${it}\``).join(', ');
  const note = $derived(
    [
      repo.setup.length && `Set-up first runs ${listed(repo.setup)}.`,
      repo.caches.length && `Runs keep ${listed(repo.caches)}.`,
      ciFiles.length && `Found in ${listed(ciFiles)}.`,
    ]
      .filter(Boolean)
      .join(' '),
  );
</script>

<ConfirmRow
  name="Checks"
  summary={listed(repo.verify) || 'None, so pull requests will say that they are not checked'}
  {note}
>
  <EntryList
    label="Set-up"
    hint="It installs dependencies before the agent starts, such as `npm ci`."
    noun="command"
    isCommand
    entries={repo.setup}
    onchange={(commands) => (repo.setup = commands)}
  />
  <EntryList
    label="Checks"
    hint="All must pass before a pull request is ready, such as `npm test`."
    noun="check"
    isCommand
    entries={repo.verify}
    onchange={(commands) => (repo.verify = commands)}
  />
  <EntryList
    label="Caches"
    hint="Ignored folders that are kept for the next run."
    noun="folder"
    path="repos.*.caches"
    entries={repo.caches}
    onchange={(folders) => (repo.caches = folders)}
  />
  <EntryList
    label="Allowed hosts"
    hint="Package registries are allowed by themselves. Add others, such as `localhost:5432` for a database."
    noun="host"
    path="repos.*.allow_hosts"
    entries={repo.allowHosts}
    onchange={(hosts) => (repo.allowHosts = hosts)}
  />
</ConfirmRow>
