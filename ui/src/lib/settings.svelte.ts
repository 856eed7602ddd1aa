/** Holds the user's unsaved changes to the settings, and saves them to `workspace.toml`. */

import { isTauri } from '@tauri-apps/api/core';
import { tick } from 'svelte';
import { SvelteMap } from 'svelte/reactivity';

import { Failure } from '../api/http';
import { api, edit } from '../api/routes';
import type { JsonValue, Settings } from '../api/types';
import { AsyncAction } from './resource.svelte';

export const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/** A setting's path, with its repository's name in place of a position that can shift. */
function keyOf(path: string, settings?: Settings): string {
  return path.replace(
    /^repos\.(\d+)/,
    (_, index: string) => `repos.${settings?.repos[Number(index)]?.name}`,
  );
}

/** Every setting by its key, with its path in the file. */
function byKey(settings: Settings): Record<string, { path: string; value: unknown }> {
  const { values, hours, notifications, repos, runners } = settings;
  const snakeCase = (name: string): string =>
    name.replace(/[A-Z]/g, (it) => `_${it.toLowerCase()}`);
  const below = (table: string, keys: [string, unknown][]): [string, unknown][] =>
    keys.map(([key, value]) => [`${table}.${snakeCase(key)}`, value]);
  const all = [
    ...Object.entries(values),
    ...below('worker.schedule', Object.entries(hours)),
    ...below('notifications', notifications),
    ...repos.flatMap((repo, index) => below(`repos.${index}`, Object.entries(repo))),
    ...runners.flatMap((runner) => below(`runners.${runner.name}`, Object.entries(runner))),
  ];
  return Object.fromEntries(all.map(([path, value]) => [keyOf(path, settings), { path, value }]));
}

interface Change {
  value: JsonValue;
  /** What the file held when the user began to change it. */
  original: unknown;
}

/** `workspace.toml`, and the changes to it that are not saved yet. They outlast a change of page. */
class SettingsDraft {
  saved = $state.raw<Settings>();
  loading = new AsyncAction();
  saving = new AsyncAction();
  /**
   * The fields that show text which is not a change yet, because it is still being typed or was
   * refused. Each has a function that tries to make it one, and then takes the field off this list.
   */
  pendingInputs = new SvelteMap<string, () => void>();
  #changes = new SvelteMap<string, Change>();
  /** The changes that are on their way to the file. */
  #sent: [string, Change][] = [];
  #queue = Promise.resolve(true);
  #latestLoad = 0;

  get isDirty(): boolean {
    return this.#changes.size > 0 || this.pendingInputs.size > 0;
  }

  get<T extends JsonValue>(path: string, saved: T): T {
    const change = this.#changes.get(keyOf(path, this.saved));
    return change ? (change.value as T) : saved;
  }

  set<T extends JsonValue>(path: string, saved: T, value: T): void {
    if (!this.saved) return;
    const key = keyOf(path, this.saved);
    const { original } = this.#changes.get(key) ?? { original: byKey(this.saved)[key]?.value };
    // During a save, going back to the old value is a change too.
    const isBeingSaved = this.#sent.some(([sent]) => sent === key);
    if (isSame(value, saved) && !isBeingSaved) this.#changes.delete(key);
    else this.#changes.set(key, { value, original });
    if (this.saving.failure?.field?.path.startsWith(path) || !this.isDirty)
      this.saving.failure = undefined;
  }

  /** For a change that has to ask the worker first. The next one, and saving, wait for it. */
  enqueue(act: () => Promise<boolean>): Promise<boolean> {
    return (this.#queue = this.#queue.then(act));
  }

  refresh = (): Promise<boolean> =>
    this.loading.run(async () => {
      const load = ++this.#latestLoad;
      const latest = await api.settings();
      if (load === this.#latestLoad) this.saved = latest;
    });

  discard = (): void => {
    this.#changes.clear();
    this.pendingInputs.clear();
    this.saving.failure = undefined;
  };

  /** Saves all that the fields show, or nothing. */
  save = (): Promise<boolean> => {
    const finishing = [...this.pendingInputs];
    finishing.forEach(([, finish]) => finish());
    return this.enqueue(() =>
      this.saving.run(async () => {
        if (finishing.some(([path]) => this.pendingInputs.has(path)))
          throw new Failure('invalid', 'correct the field that is marked in red');
        await this.#write().finally(() => (this.#sent = []));
      }),
    );
  };

  async #write(): Promise<void> {
    if (!this.#changes.size) return;
    const latest = await api.settings();
    const now = byKey(latest);
    this.#sent = [...this.#changes];
    const edits = this.#sent.map(([key, { value, original }]) => {
      const setting = now[key];
      if (setting && isSame(setting.value, original)) return edit(setting.path, value);
      throw new Failure('conflict', `\`${key}\` was changed in the file meanwhile`);
    });
    const saved = await api.saveSettings({ revision: latest.revision, edits });
    this.#latestLoad += 1;
    this.saved = saved;
    this.#forgetSent(saved);
    // The app's own window is taken to the new port by the tray.
    if (!saved.movedTo || isTauri()) return;
    await tick();
    location.replace(saved.movedTo);
  }

  /** What was typed during the save stays, as a change to the new file. */
  #forgetSent(saved: Settings): void {
    const now = byKey(saved);
    for (const [key, sent] of this.#sent) {
      const { value } = this.#changes.get(key) ?? sent;
      if (isSame(value, sent.value)) this.#changes.delete(key);
      else this.#changes.set(key, { value, original: now[key]?.value });
    }
  }
}

export const settings = new SettingsDraft();
