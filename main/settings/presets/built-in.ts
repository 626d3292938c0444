import listed from '../../../resources/presets.json' with { type: 'json' };
import { NO_VALUES, presetSchema, type Preset } from '../../../contract/presets.ts';

export const BUILT_IN_PRESETS: readonly Preset[] = listed.map((preset) =>
  presetSchema.parse({ ...NO_VALUES, ...preset, builtIn: true, warnings: [] }),
);
