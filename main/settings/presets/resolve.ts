import type { CanvasSettings, Family } from '../../../contract/canvas.ts';
import {
  makerLayers,
  modelLayer,
  presetLayer,
  stackLayers,
  templateIn,
  type Layer,
  type Origins,
} from '../../../contract/layers.ts';
import type { LoadOptions } from '../../../contract/load-options.ts';
import {
  presetInUse,
  type Audience,
  type ModelSettings,
  type PresetList,
  type PresetReference,
  type PresetValues,
} from '../../../contract/presets.ts';
import { resolveSettings, type Settings } from '../../../contract/settings.ts';
import type { ModelChoice } from '../../inference/generation.ts';

export interface SettingsRequest {
  /** A name that `chooseModel` takes. */
  model: string;
  audience: Audience;
  /** The id of a preset to use in place of the model's choice, or null for none. */
  preset?: PresetReference;
  /** What the chat, the command line or the API call sets itself. An empty system prompt overrides too. */
  overrides?: Partial<PresetValues>;
}

/** Everything that one generation runs with. */
export interface Resolution {
  /** The file and its load options, for the engine. */
  model: ModelChoice;
  family: Family;
  preset: { id: string; name: string } | null;
  /** Complete, with the seed picked: resolve again for each reply. */
  settings: Settings;
  systemPrompt: string;
  /** Only what some layer sets, since the engine fits the rest to the request. */
  canvas: CanvasSettings;
  origins: Origins;
  /** What the user should be told with the reply. */
  notices: string[];
}

/** What the layers are made of. */
export interface Sources {
  /** With the preferred load options. */
  model: ModelChoice;
  family: Family;
  list: PresetList;
  /** What came with the model. Whether it thinks depends on its template, which a load option may replace. */
  own: (chatTemplate: string | undefined) => ModelSettings;
  /** The load options that the user chose for it. */
  chosenLoad?: LoadOptions;
}

/** The one place where settings resolve, for the app, the command line and the API. */
export function resolve(request: SettingsRequest, sources: Sources): Resolution {
  const { model, family } = sources;
  const preset = presetInUse(sources.list, { ...request, model: model.name });
  const chosen: Layer[] = [
    ...(preset ? [presetLayer(preset)] : []),
    { ...request.overrides, origin: 'request' },
  ];
  const own = sources.own(
    templateIn([model.options, sources.chosenLoad, ...chosen.map((layer) => layer.load)]),
  );
  const layers: Layer[] = [
    { origin: 'preferences', load: model.options },
    modelLayer(own, sources.chosenLoad),
    ...makerLayers(own, request.audience, chosen),
    ...chosen,
  ];
  const { settings, systemPrompt, canvas, load, origins } = stackLayers(layers, family);
  const missing = typeof request.preset === 'string' && request.preset !== preset?.id;
  const standIn = preset ? `"${preset.name}", the model's default, was used` : 'none was used';
  return {
    model: { ...model, options: load },
    family,
    preset: preset ? { id: preset.id, name: preset.name } : null,
    settings: resolveSettings(settings),
    systemPrompt,
    canvas,
    origins,
    notices: missing ? [`The chosen preset has been deleted, so ${standIn}.`] : [],
  };
}
