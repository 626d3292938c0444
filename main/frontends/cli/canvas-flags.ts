import { Option, type Command } from 'commander';
import {
  CANVAS_GUIDE,
  CANVAS_SETTING_NAMES,
  type CanvasSettingName,
} from '../../../contract/canvas-guide.ts';
import { canvasSettingsSchema, type CanvasSettings } from '../../../contract/canvas.ts';
import { DEFAULT_SETTINGS } from '../../../contract/settings.ts';
import { parseNumber } from '../../../contract/typed-number.ts';
import { flagOf } from './setting-flags.ts';

/** The canvas settings that have no sampling setting of the same name, and so can stand beside those. */
export const CANVAS_ONLY_NAMES = CANVAS_SETTING_NAMES.filter((name) => !(name in DEFAULT_SETTINGS));

/** Gives `command` one flag for each of these canvas settings: `block_length` is `--block-length`. */
export function addCanvasFlags(command: Command, names = CANVAS_SETTING_NAMES): void {
  for (const name of names)
    command.addOption(optionFor(name).helpGroup('Diffusion (by default, the model’s own):'));
}

/** The canvas settings given on the command line, checked. */
export function canvasSettingsFromFlags(
  flags: Record<string, unknown>,
  names = CANVAS_SETTING_NAMES,
): CanvasSettings {
  const given = names.flatMap((name) => {
    const value = flags[optionFor(name).attributeName()];
    if (typeof value !== 'string') return value === undefined ? [] : [[name, value]];
    const { data, error } = parseNumber<unknown>(value, canvasSettingsSchema.shape[name].unwrap());
    if (error) throw new Error(`${flagOf(name)} ${error.issues[0]?.message}`);
    return [[name, data]];
  });
  return canvasSettingsSchema.parse(Object.fromEntries(given));
}

function optionFor(name: CanvasSettingName): Option {
  const { help } = CANVAS_GUIDE[name];
  if (name === 'prefix_cache') return new Option(flagOf(name), help);
  if (name !== 'reveal') return new Option(`${flagOf(name)} <number>`, help);
  return new Option(`${flagOf(name)} <order>`, help).choices(
    canvasSettingsSchema.shape.reveal.unwrap().options,
  );
}
