import type { Origin } from '../../../contract/layers.ts';
import type { Preset, PresetList, PresetValues } from '../../../contract/presets.ts';
import type { Resolution } from '../../settings/presets/resolve.ts';
import { tabulate } from './terminal.ts';

/** The documented shape, spelt out so that it cannot change with the stored one. */
export function presetJson(preset: Preset): object {
  const { name, description, settings, systemPrompt, canvas, load, warnings } = preset;
  return { name, description, settings, systemPrompt, canvas, load, warnings };
}

export function defaultsOf({ choices }: PresetList, { id }: Preset): { model: string; audience: string }[] {
  return choices
    .filter(({ presetId }) => presetId === id)
    .map(({ model, audience }) => ({ model, audience }));
}

export function listText(list: PresetList): string {
  const rows = list.presets.map((preset) => [
    preset.name,
    preset.builtIn ? 'built in' : 'yours',
    defaultsOf(list, preset)
      .map(({ model, audience }) => (audience === 'api' ? `${model} (API)` : model))
      .join(', '),
  ]);
  return tabulate([['NAME', 'KIND', 'DEFAULT FOR'], ...rows]);
}

export function presetText(preset: Preset): string {
  const lines = [preset.name, preset.description].filter(Boolean).map((line) => `${line}\n`);
  const rows = rowsOf(preset).map(({ name, value }) => [name, value]);
  return `${lines.join('')}\n${rows.length > 0 ? tabulate(rows) : 'It sets nothing yet.\n'}`;
}

/** Each value that is not simply the default, and where it comes from. */
export function resolutionText(resolution: Resolution): string {
  const { model, preset, origins } = resolution;
  const sources: Record<Origin, string> = {
    default: 'the default',
    preferences: 'your preferences',
    model: 'the model',
    maker: 'the catalogue',
    preset: 'the preset',
    request: 'the request',
  };
  const rows = rowsOf({ ...resolution, load: model.options }).flatMap(({ section, key, name, value }) => {
    const origin =
      section === 'systemPrompt' ? origins.systemPrompt : new Map(Object.entries(origins[section])).get(key);
    return origin ? [[name, sources[origin], value]] : [];
  });
  const heading = `${model.name}, with ${preset ? `the preset ${preset.name}` : 'no preset'}\n\n`;
  return (
    heading +
    (rows.length > 0 ? tabulate([['SETTING', 'FROM', 'VALUE'], ...rows]) : 'Every setting has its default.\n')
  );
}

interface Row {
  section: keyof PresetValues;
  key: string;
  name: string;
  value: string;
}

function rowsOf(values: PresetValues): Row[] {
  const row = (section: Row['section'], key: string, value: unknown): Row => ({
    section,
    key,
    name: section === 'canvas' || section === 'load' ? `${section}.${key}` : key,
    value: JSON.stringify(value),
  });
  return [
    ...(values.systemPrompt === '' ? [] : [row('systemPrompt', 'systemPrompt', values.systemPrompt)]),
    ...(['settings', 'canvas', 'load'] as const).flatMap((section) =>
      Object.entries(values[section]).map(([key, value]) => row(section, key, value)),
    ),
  ];
}
