import { randomUUID } from 'node:crypto';
import type { Family } from '../../../contract/canvas.ts';
import {
  NO_VALUES,
  presetSchema,
  type Audience,
  type ModelSettings,
  type Preset,
  type PresetFields,
  type PresetList,
  type Recommended,
} from '../../../contract/presets.ts';
import listed from '../../../resources/presets.json' with { type: 'json' };
import type { ModelChoice } from '../../inference/generation.ts';
import { Polled } from '../../support/polled.ts';
import { inTransaction, type Database } from '../../store/sqlite/database.ts';
import { readFoundSettings } from '../../store/tables/found-models.ts';
import { readModelLoad } from '../../store/tables/model-load.ts';
import * as store from '../../store/tables/presets.ts';
import { checkedName, freeName, sameName } from './names.ts';
import { OwnSettingsReader, type ThinkingProbe } from './own-settings.ts';
import { resolve, type Resolution, type SettingsRequest } from './resolve.ts';

const GONE = 'That preset no longer exists.';

export const BUILT_IN_PRESETS: readonly Preset[] = listed.map((preset) =>
  presetSchema.parse({ ...NO_VALUES, ...preset, builtIn: true, warnings: [] }),
);

interface PresetsOptions {
  database: Database;
  /** Both throw for a model that is unknown or unusable. */
  chooseModel: (name: string) => ModelChoice;
  familyOf: (name: string) => Family;
  /** What the catalogue has for a model of the library. */
  recommendedFor: (name: string) => Recommended | undefined;
  thinksByDefault: ThinkingProbe;
}

/** The presets, and each model's choice among them. Every call reads afresh, since other processes write too. */
export class Presets {
  readonly list: Polled<PresetList>;
  readonly #options: PresetsOptions;
  readonly #own: OwnSettingsReader;

  constructor(options: PresetsOptions) {
    this.#options = options;
    this.#own = new OwnSettingsReader(options.thinksByDefault);
    this.list = new Polled(() => this.#read());
  }

  /** What one generation runs with. Throws if the model is unknown or unusable. */
  resolve(request: SettingsRequest): Resolution {
    const model = this.#options.chooseModel(request.model);
    const family = this.#options.familyOf(request.model);
    const own = (chatTemplate?: string): ModelSettings => this.#ownOf(model, family, chatTemplate);
    const chosenLoad = readModelLoad(this.#options.database, model.name);
    return resolve(request, { model, family, list: this.#read(), own, chosenLoad });
  }

  /** `chatTemplate` is the one that replaces the file's, if any does. */
  ownSettings(model: string, chatTemplate?: string): ModelSettings {
    const { chooseModel, familyOf } = this.#options;
    return this.#ownOf(chooseModel(model), familyOf(model), chatTemplate);
  }

  /** By name, in any letter case, or by id. */
  find(reference: string): Preset {
    const presets = this.#all();
    const preset = presets.find(({ id, name }) => id === reference || sameName(name, reference));
    if (preset) return preset;
    const names = presets.map(({ name }) => name).join(', ');
    throw new Error(`There is no preset called "${reference}". There are ${names}.`);
  }

  /** A name that is taken gets a number, so that nothing is ever overwritten. */
  create(fields: PresetFields): Preset {
    return this.#save(() => ({
      ...NO_VALUES,
      description: '',
      warnings: [],
      ...fields,
      id: randomUUID(),
      name: freeName(fields.name ?? '', this.#all()),
      builtIn: false,
    }));
  }

  /** Adds the preset in a file of any format that Gesso knows. Throws, with the cause, if it cannot be read. */
  async import(fileName: string, bytes: Uint8Array, folder?: string): Promise<Preset> {
    // Loaded late, to keep start-up light.
    const { readPresetOffThread } = await import('./import/read-preset.ts');
    return this.create(await readPresetOffThread(fileName, bytes, folder));
  }

  duplicate(id: string): Preset {
    const original = this.#get(id);
    return this.create({ ...original, name: `${original.name} copy` });
  }

  /** Replaces each field that is given, whole. */
  update(id: string, fields: PresetFields): Preset {
    return this.#save(() => {
      const changed = { ...this.#changeable(id), ...fields };
      const others = this.#all().filter((other) => other.id !== id);
      return fields.name === undefined ? changed : { ...changed, name: checkedName(fields.name, others) };
    });
  }

  remove(id: string): void {
    store.markPresetDeleted(this.#options.database, this.#changeable(id).id, Date.now());
    this.list.refresh();
  }

  /** Returns the name that it has now. */
  restore(id: string): string {
    return this.#save(() => {
      const preset = store.readDeletedPreset(this.#options.database, id);
      if (!preset) throw new Error(GONE);
      return { ...preset, name: freeName(preset.name, this.#all()) };
    }).name;
  }

  /** Makes a preset a model's default for one audience. Null leaves the model with its own settings. */
  choose(model: string, audience: Audience, id: string | null): void {
    const { database, chooseModel } = this.#options;
    store.saveChoice(database, chooseModel(model).name, audience, id === null ? null : this.#get(id).id);
    this.list.refresh();
  }

  /** What Ollama runs a model with lies over what its file recommends. */
  #ownOf(model: ModelChoice, family: Family, chatTemplate?: string): ModelSettings {
    const file = this.#own.read(model, family, chatTemplate);
    const app = readFoundSettings(this.#options.database, model.name);
    const warnings = [...file.warnings, ...(app?.warnings ?? [])];
    const recommended = model.kind === 'local' ? this.#options.recommendedFor(model.name) : undefined;
    return { ...file, ...app, settings: { ...file.settings, ...app?.settings }, warnings, recommended };
  }

  #all(): Preset[] {
    return [...store.listPresets(this.#options.database), ...BUILT_IN_PRESETS];
  }

  #read(): PresetList {
    const presets = this.#all();
    const choices = store.listChoices(this.#options.database);
    return { presets, choices: choices.filter(({ presetId }) => presets.some(({ id }) => id === presetId)) };
  }

  #get(id: string): Preset {
    const preset = this.#all().find((preset) => preset.id === id);
    if (!preset) throw new Error(GONE);
    return preset;
  }

  #changeable(id: string): Preset {
    const preset = this.#get(id);
    if (preset.builtIn) throw new Error(`"${preset.name}" is built in. Duplicate it, and change the copy.`);
    return preset;
  }

  /** `make` runs under the write lock, so that two processes cannot take one name. */
  #save(make: () => Preset): Preset {
    const { database } = this.#options;
    const saved = inTransaction(database, () => {
      const preset = presetSchema.parse(make());
      store.savePreset(database, preset);
      return preset;
    });
    this.list.refresh();
    return saved;
  }
}
