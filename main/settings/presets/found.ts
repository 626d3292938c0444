import { createReadStream } from 'node:fs';
import { glob } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { isDeepStrictEqual } from 'node:util';
import {
  MAX_PRESET_BYTES,
  type FoundImport,
  type Preset,
  type PresetFields,
} from '../../../contract/presets.ts';
import { messageOf } from '../../support/errors.ts';
import { freeName } from './names.ts';
import type { Presets } from './presets.ts';

/** Below the home folder. They are hidden, and so hard to reach with a file picker. */
const LM_STUDIO_PRESETS = [
  '.lmstudio/config-presets/*.json',
  '.lmstudio/hub/presets/*/*/preset.json',
  '.cache/lm-studio/config-presets/*.preset.json',
];

/** The files of LM Studio's presets on this computer. The switch that keeps Gesso from other apps' models holds here too. */
export async function findPresetFiles(): Promise<string[]> {
  if (process.env.GESSO_FIND_MODELS === 'off') return [];
  const paths = await Array.fromAsync(glob(LM_STUDIO_PRESETS, { cwd: homedir() }));
  return paths.sort().map((path) => join(homedir(), path));
}

/** The preset's name may have gained a number, to tell it from another preset of that name. */
function isImportOf(preset: Preset, fields: Required<PresetFields>): boolean {
  return (
    preset.name.startsWith(freeName(fields.name, [])) &&
    (['settings', 'systemPrompt', 'load'] as const).every((part) =>
      isDeepStrictEqual(preset[part], fields[part]),
    )
  );
}

/** Imports each of those files that has not been imported before. One that is refused does not keep the others out. */
export async function importFoundPresets(presets: Presets): Promise<FoundImport> {
  const { readPresetOffThread } = await import('./import/read-preset.ts');
  const result: FoundImport = { imported: [], refusals: [] };
  for (const path of await findPresetFiles()) {
    try {
      const fields = await readPresetOffThread(
        basename(path),
        await buffer(createReadStream(path, { end: MAX_PRESET_BYTES })),
      );
      const isKnown = presets.list.value.presets.some((preset) => isImportOf(preset, fields));
      if (!isKnown) result.imported.push(presets.create(fields));
    } catch (error) {
      result.refusals.push(messageOf(error));
    }
  }
  return result;
}
