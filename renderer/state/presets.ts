import { useEffect, useMemo } from 'react';
import { create } from 'zustand';
import type { Family } from '../../contract/canvas.ts';
import {
  makerLayers,
  modelLayer,
  presetLayer,
  stackLayers,
  templateIn,
  type Layer,
  type Stack,
} from '../../contract/layers.ts';
import type { Model } from '../../contract/models.ts';
import {
  presetInUse,
  type ModelSettings,
  type Preset,
  type PresetFields,
  type PresetList,
  type PresetReference,
} from '../../contract/presets.ts';
import type { RemoteModel } from '../../contract/remotes.ts';
import { api, useConnection } from '../connection/connection.ts';
import { createKept } from './kept.ts';
import { useRemote } from './remote.ts';
import { attempt, messageOf, reportError } from '../components/toasts.ts';

type Edit = PresetFields & { presetId: string };

const SAVE_DELAY_MS = 300;
const NO_OWN_SETTINGS: ModelSettings = { settings: {}, warnings: [] };

/** The user's latest changes, shown over the stored preset until main has them. */
const useEdit = create<{ edit: Edit | null }>(() => ({ edit: null }));
let unsaved: Edit | null = null;
let saving = 0;
let timer: number | undefined;

useRemote.subscribe(({ presets }, previous) => {
  if (presets !== previous.presets && !unsaved && saving === 0) useEdit.setState({ edit: null });
});

/** Stores a waiting change now. Whatever reads a preset in main comes after this. */
export async function savePreset(): Promise<void> {
  clearTimeout(timer);
  const edit = unsaved;
  unsaved = null;
  if (!edit) return;
  saving++;
  try {
    await api().presets.update(edit);
  } catch (error) {
    useEdit.setState({ edit: null });
    throw error;
  } finally {
    saving--;
  }
}

addEventListener('pagehide', () => void savePreset().catch(reportError));

export function changePreset(presetId: string, fields: PresetFields): void {
  if (unsaved && unsaved.presetId !== presetId) {
    const earlier = unsaved;
    unsaved = null;
    attempt(() => api().presets.update(earlier));
  }
  unsaved = { ...unsaved, ...fields, presetId };
  useEdit.setState(({ edit }) => ({
    edit: { ...(edit?.presetId === presetId && edit), ...fields, presetId },
  }));
  clearTimeout(timer);
  timer = window.setTimeout(attempt, SAVE_DELAY_MS, savePreset);
}

export function usePresets(): PresetList {
  const list = useRemote((remote) => remote.presets);
  const edit = useEdit((state) => state.edit);
  return useMemo(() => {
    if (!edit) return list;
    const { presetId, ...fields } = edit;
    return {
      ...list,
      presets: list.presets.map((preset) => (preset.id === presetId ? { ...preset, ...fields } : preset)),
    };
  }, [list, edit]);
}

/** A draft outlives the preset that it names, and then goes back to the model's default. */
export function unlessDeleted({ presets }: PresetList, preset: PresetReference): PresetReference {
  return preset === null || presets.some(({ id }) => id === preset) ? preset : undefined;
}

/** The defaults as this page last saw them. They are kept, since the command line may change them while it is closed. */
const useSeen = createKept<Partial<Pick<PresetList, 'choices'>>>('gesso.preset-defaults', {});

useRemote.subscribe(({ ready, presets }, previous) => {
  if (ready && (!previous.ready || presets !== previous.presets))
    useSeen.setState({ choices: presets.choices });
});

/**
 * Tells of each preset as it becomes a model's default in the app. A draft that names it then goes back to the model's
 * default: it has the same preset with that model, and does not carry it to the others.
 */
export function onNewDefault(listener: (presetId: string) => void): void {
  useSeen.subscribe(({ choices = [] }, { choices: before = choices }) => {
    const inApp = before.filter(({ audience }) => audience === 'app');
    for (const { model, audience, presetId } of choices) {
      if (audience === 'app' && !inApp.some((old) => old.model === model && old.presetId === presetId))
        listener(presetId);
    }
  });
}

const useKnownOwnSettings = create<Partial<Record<string, ModelSettings>>>(() => ({}));

function useOwnSettings(model: Model | undefined, chatTemplate: string | undefined): ModelSettings {
  const client = useConnection((connection) => connection.client);
  const name = model?.problem === null ? model.name : undefined;
  const key = JSON.stringify([name, chatTemplate]);
  useEffect(() => {
    if (!client || name === undefined) return;
    void client.presets
      .ownSettings({ model: name, chatTemplate })
      .catch((error: unknown) => ({
        settings: {},
        warnings: [`The model’s own settings are not shown. ${messageOf(error)}`],
      }))
      .then((own) => useKnownOwnSettings.setState({ [key]: own }));
  }, [client, name, chatTemplate, key]);
  return useKnownOwnSettings((known) => known[key]) ?? NO_OWN_SETTINGS;
}

/** What lies under the values being edited. */
export interface Inherited extends Stack {
  family: Family;
  preset: Preset | undefined;
  /** About the model's own settings. */
  warnings: string[];
  /** Undefined if its template cannot turn thinking on and off. */
  thinksByDefault: boolean | undefined;
}

/**
 * The layers that main will stack for this model and preset, short of the chat's or the run's own.
 * The `edited` layer counts only towards what the makers recommend.
 */
export function useInherited(
  model: Model | RemoteModel | undefined,
  reference: PresetReference,
  edited?: Layer,
): Inherited {
  const preset = presetInUse(usePresets(), {
    model: model?.name ?? null,
    audience: 'app',
    preset: reference,
  });
  const load = useRemote(({ preferences }) => preferences.load);
  // A remote model has no file to recommend settings, and is not loaded here.
  const isRemote = model !== undefined && 'engine' in model;
  const local = isRemote ? undefined : model;
  const own = useOwnSettings(local, templateIn([load, local?.load, preset?.load]));
  const family = local?.family ?? 'autoregressive';
  const chosen = preset ? [presetLayer(preset)] : [];
  const layers: Layer[] = isRemote
    ? []
    : [
        { origin: 'preferences', load },
        modelLayer(own, local?.load),
        ...makerLayers(own, 'app', edited ? [...chosen, edited] : chosen),
      ];
  const stack = stackLayers([...layers, ...chosen], family);
  return { ...stack, family, preset, warnings: own.warnings, thinksByDefault: own.thinksByDefault };
}
