/** Reads and edits the scheduled jobs in the settings: automations and estimations. */

import { Failure } from '../../api/http';
import { api, edit } from '../../api/routes';
import type { JsonValue, ScheduledJobStatus, Settings } from '../../api/types';
import { isSame } from '../../lib/settings.svelte';

export type Table = 'automations' | 'estimations';

export const jobsIn = ({ routines }: Settings, table: Table): ScheduledJobStatus[] =>
  routines.filter((it) => (it.query === null) === (table === 'automations'));

/** An automation or an estimation as its form shows it, by its keys in the file. */
export interface JobFields {
  id: string;
  prompt: string;
  query: string;
  workflow: string;
  interval: string;
  cron: string;
  repo: string;
  agent: string[];
  enabled: boolean;
}

export function fieldsOf(job: ScheduledJobStatus | undefined, { repos }: Settings): JobFields {
  const repo = repos.find(({ name }) => name.toLowerCase() === job?.repo?.toLowerCase());
  return {
    id: job?.id ?? '',
    prompt: job?.prompt ?? '',
    query: job?.query ?? '',
    workflow: job?.workflow ?? '',
    interval: job?.interval ?? '',
    cron: job?.cron ?? '',
    repo: (repo ?? repos[0])?.name ?? '',
    agent: job?.agent ?? [],
    enabled: job?.enabled ?? true,
  };
}

/** An empty value, and `enabled = true`, are left out of the file. */
const inFile = (value: JobFields[keyof JobFields]): JsonValue =>
  value === true || (value !== false && !value.length) ? null : value;

/** Saves one form. Each save goes by the file as it is then, and finds the job by its id. */
export class ScheduledJobEditor {
  #table: Table;
  /** What the form was filled from. */
  #shown: JobFields;
  /** What the user knows the file to hold. `undefined` if it does not have the job. */
  #known?: JobFields;

  constructor(table: Table, shown: JobFields) {
    this.#table = table;
    this.#shown = shown;
    this.#known = shown.id ? shown : undefined;
  }

  /** Writes only the keys that the user has changed. A conflict is told once, and then overruled. */
  async save(wanted: JobFields): Promise<void> {
    const { latest, index, current } = await this.#find();
    const known = this.#known;
    this.#known = current;
    if (known && !current) {
      const message = 'It was renamed or removed in the file meanwhile. Save again to add it anew.';
      throw new Failure('conflict', message);
    }
    const before = current ? this.#shown : fieldsOf(undefined, latest);
    const keys = Object.keys(wanted) as (keyof JobFields)[];
    const changed = new Set(keys.filter((key) => !isSame(wanted[key], before[key])));
    const conflicting = [...changed].find((key) => !isSame(known?.[key], current?.[key]));
    if (conflicting) {
      const advice = 'This was changed in the file meanwhile. Save again to replace it with yours.';
      throw Failure.at(`${this.#table}.${index}.${conflicting}`, advice);
    }
    // Without a name of its own, an estimation is named after its query and its repository.
    if (changed.has('query') || changed.has('repo')) changed.add('id');
    if (changed.has('interval') || changed.has('cron')) changed.add('interval').add('cron');
    if (!current && latest.repos.length > 1) changed.add('repo');
    const edits = keys
      .filter((key) => changed.has(key))
      .map((key) => edit(`${this.#table}.${index}.${key}`, inFile(wanted[key])));
    if (edits.length) await api.saveSettings({ revision: latest.revision, edits });
  }

  async remove(): Promise<void> {
    const { latest, index, current } = await this.#find();
    const edits = [edit(`${this.#table}.${index}`, null)];
    if (current) await api.saveSettings({ revision: latest.revision, edits });
  }

  async #find(): Promise<{ latest: Settings; index: number; current?: JobFields }> {
    const latest = await api.settings();
    const list = jobsIn(latest, this.#table);
    const index = list.findIndex(({ id }) => id === this.#known?.id);
    if (index < 0) return { latest, index: list.length };
    return { latest, index, current: fieldsOf(list[index], latest) };
  }
}
