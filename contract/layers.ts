import type { Family } from './canvas.ts';
import type { LoadOptions } from './load-options.ts';
import type { Audience, ModelSettings, OwnSettings, PresetValues } from './presets.ts';

/** Where a value can come from, weakest first. `request` is the chat, the command line or the API call. */
export type Origin = 'default' | 'preferences' | 'model' | 'maker' | 'preset' | 'request';

/** One source of values. Unlike a preset, it may set the system prompt to nothing. */
export interface Layer extends Partial<PresetValues> {
  origin: Origin;
}

type Section = 'settings' | 'canvas' | 'load';

/** A value that is missing here has its default. */
export type Origins = { [Name in Section]: Partial<Record<keyof PresetValues[Name], Origin>> } & {
  systemPrompt: Origin;
};

export interface Stack extends PresetValues {
  origins: Origins;
}

/** What came with a model, under the load options that the user chose for it. */
export function modelLayer(
  { settings, systemPrompt, load }: Partial<OwnSettings>,
  chosen?: LoadOptions,
): Layer {
  return { origin: 'model', settings, systemPrompt, load: { ...load, ...chosen } };
}

/** Makers tune a penalty to their own filters and window. A preset brings its own, so it gets none of theirs. */
const PENALTIES_LEFT_OUT = {
  repeat_penalty: undefined,
  frequency_penalty: undefined,
  presence_penalty: undefined,
};

/**
 * What a model's makers recommend, under the generation_config.json that the user may have put beside it. The layers
 * `above` say whether the reply thinks, and whether a preset is in use.
 */
export function makerLayers(
  { recommended, configured, thinksByDefault }: Partial<ModelSettings>,
  audience: Audience,
  above: readonly Layer[],
): Layer[] {
  if (!recommended) return [];
  const own = audience === 'app' ? recommended.thinksInApp : undefined;
  // A layer's null asks for the template's default, whatever lies below it.
  const thinking = [own, ...above.map(({ settings }) => settings?.thinking)].findLast(
    (value) => value !== undefined,
  );
  const whenThinking = (thinking ?? thinksByDefault) ? recommended.whenThinking : undefined;
  const leftOut = above.some(({ origin }) => origin === 'preset') ? PENALTIES_LEFT_OUT : undefined;
  return [
    { origin: 'maker', settings: { ...recommended.settings, ...whenThinking, ...leftOut, thinking: own } },
    { origin: 'model', settings: configured },
  ];
}

export function presetLayer({ settings, systemPrompt, canvas, load }: PresetValues): Layer {
  return { origin: 'preset', settings, canvas, load, ...(systemPrompt !== '' && { systemPrompt }) };
}

/** The chat template that replaces the file's, if any of these load options has one. The last is the strongest. */
export function templateIn(loads: readonly (LoadOptions | undefined)[]): string | undefined {
  return loads.findLast((load) => load?.chatTemplate !== undefined)?.chatTemplate;
}

/** Lays each layer over those before it, value by value. A list or a map is one value, and is replaced whole. */
export function stackLayers(given: readonly Layer[], family: Family): Stack {
  const layers = family === 'autoregressive' ? given : given.map(withSharedSettings);
  const settings = stackSection(layers, 'settings');
  const canvas = stackSection(layers, 'canvas');
  const load = stackSection(layers, 'load');
  const prompter = layers.findLast(({ systemPrompt }) => systemPrompt !== undefined);
  return {
    settings: settings.values,
    canvas: canvas.values,
    load: load.values,
    systemPrompt: prompter?.systemPrompt ?? '',
    origins: {
      settings: settings.origins,
      canvas: canvas.origins,
      load: load.origins,
      systemPrompt: prompter?.origin ?? 'default',
    },
  };
}

/** A layer's temperature and seed are its canvas's too, so that a request beats a preset however each spells them. */
function withSharedSettings(layer: Layer): Layer {
  const { temperature, seed } = layer.settings ?? {};
  return { ...layer, canvas: { temperature, seed, ...layer.canvas } };
}

function stackSection(
  layers: readonly Layer[],
  section: Section,
): { values: object; origins: Record<string, Origin> } {
  const values: Record<string, unknown> = {};
  const origins: Record<string, Origin> = {};
  for (const layer of layers) {
    for (const [name, value] of Object.entries<unknown>(layer[section] ?? {})) {
      if (value === undefined) continue;
      values[name] = value;
      origins[name] = layer.origin;
    }
  }
  return { values, origins };
}
