import { Option, type Command } from 'commander';
import type { z } from 'zod';
import {
  CANVAS_GUIDE,
  CANVAS_SETTING_NAMES,
  type CanvasSettingName,
} from '../../../contract/canvas-guide.ts';
import { canvasSettingsSchema, type CanvasSettings } from '../../../contract/canvas.ts';
import { unescapeText } from '../../../contract/escapes.ts';
import { SETTINGS_GUIDE } from '../../../contract/settings-guide.ts';
import {
  DEFAULT_SETTINGS,
  integer,
  parseSettings,
  settingsSchema,
  type Settings,
  type SettingsPatch,
} from '../../../contract/settings.ts';
import { parseNumber } from '../../../contract/typed-number.ts';
import type { Format } from '../../inference/generation.ts';
import { messageOf } from '../../support/errors.ts';
import { readTextFile } from './input.ts';

type Name = keyof Settings;

const NAMES = Object.keys(SETTINGS_GUIDE) as Name[];

/** The settings whose flag may be given many times, with the placeholder that the help shows. */
const REPEATED: Partial<Record<Name, string>> = {
  stop: 'text',
  banned_phrases: 'text',
  dry_sequence_breakers: 'text',
  logit_bias: 'id=bias',
};

/** Gives `command` one flag for each setting: `top_p` is `--top-p`. */
export function addSettingFlags(command: Command): void {
  for (const name of NAMES) {
    for (const option of optionsFor(name)) command.addOption(option.helpGroup('Sampling:'));
  }
}

/** The settings given on the command line, checked. */
export function settingsFromFlags(options: Record<string, unknown>): SettingsPatch {
  const given = NAMES.flatMap((name) => {
    const value = options[new Option(flagOf(name)).attributeName()];
    return value === undefined ? [] : [[name, valueOf(name, value)]];
  });
  return parseSettings(Object.fromEntries(given));
}

export function flagOf(name: string): string {
  return `--${name.replaceAll('_', '-')}`;
}

function optionsFor(name: Name): Option[] {
  const flag = flagOf(name);
  const { help } = SETTINGS_GUIDE[name];
  const fallback = DEFAULT_SETTINGS[name];
  if (typeof fallback === 'number') return [new Option(`${flag} <number>`, `${help} (default: ${fallback})`)];
  if (typeof fallback === 'boolean' || fallback === null)
    return [new Option(flag, help), new Option(`--no-${flag.slice(2)}`).hideHelp()];
  const placeholder = REPEATED[name];
  if (!placeholder) return [new Option(`${flag} <a,b,...>`, help)];
  const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
  return [new Option(`${flag} <${placeholder}>`, `${help} Repeat it for more.`).argParser(collect)];
}

function valueOf(name: Name, value: unknown): unknown {
  if (typeof DEFAULT_SETTINGS[name] === 'number')
    return numberOf(name, String(value), settingsSchema.shape[name]);
  if (!Array.isArray(value)) return value;
  const texts = value.map(String);
  if (name === 'logit_bias') return Object.fromEntries(texts.map(biasEntry));
  // A shell makes an empty list impossible to type, so a JSON list is taken too.
  if (name === 'dry_sequence_breakers' && texts.length === 1 && /^\[.*\]$/s.test(texts.join('')))
    return texts[0];
  return texts.map(unescapeText);
}

function biasEntry(text: string): [string, unknown] {
  const [, id = '', bias = ''] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  const token = parseNumber(id, integer(0)).data;
  if (token === undefined) {
    throw new Error(`--logit-bias takes a token id and a bias, such as 42=1.5 or 42=-inf, but got "${text}"`);
  }
  return [String(token), numberOf(`logit_bias.${token}`, bias, settingsSchema.shape.logit_bias.valueType)];
}

function numberOf(name: string, text: string, schema: z.ZodType): unknown {
  const { data, error } = parseNumber(text, schema);
  if (error) throw new Error(`${name} ${error.issues[0]?.message}`);
  return data;
}

export function addFormatFlags(command: Command): void {
  command
    .addOption(new Option('--schema <file>', 'hold the reply to a JSON Schema').conflicts('grammar'))
    .option('--grammar <file>', 'hold the reply to a GBNF grammar');
}

export function formatFromFlags({ schema, grammar }: Record<string, unknown>): Format | undefined {
  if (typeof grammar === 'string') return { type: 'grammar', gbnf: readFormat('grammar', grammar) };
  if (typeof schema === 'string') return { type: 'schema', schema: readFormat('schema', schema, JSON.parse) };
  return undefined;
}

/** The text itself goes on, since parsing it would round its numbers. */
function readFormat(kind: string, path: string, check?: (text: string) => unknown): string {
  try {
    const text = readTextFile(path);
    check?.(text);
    return text;
  } catch (error) {
    throw new Error(`Cannot read the ${kind} in ${path}: ${messageOf(error)}`, { cause: error });
  }
}

/** The canvas settings that have no sampling setting of the same name, and so can stand beside those. */
export const CANVAS_ONLY_NAMES = CANVAS_SETTING_NAMES.filter((name) => !(name in DEFAULT_SETTINGS));

/** Gives `command` one flag for each of these canvas settings: `block_length` is `--block-length`. */
export function addCanvasFlags(command: Command, names = CANVAS_SETTING_NAMES): void {
  for (const name of names)
    command.addOption(canvasOptionFor(name).helpGroup('Diffusion (by default, the model’s own):'));
}

/** The canvas settings given on the command line, checked. */
export function canvasSettingsFromFlags(
  flags: Record<string, unknown>,
  names = CANVAS_SETTING_NAMES,
): CanvasSettings {
  const given = names.flatMap((name) => {
    const value = flags[canvasOptionFor(name).attributeName()];
    if (typeof value !== 'string') return value === undefined ? [] : [[name, value]];
    const { data, error } = parseNumber<unknown>(value, canvasSettingsSchema.shape[name].unwrap());
    if (error) throw new Error(`${flagOf(name)} ${error.issues[0]?.message}`);
    return [[name, data]];
  });
  return canvasSettingsSchema.parse(Object.fromEntries(given));
}

function canvasOptionFor(name: CanvasSettingName): Option {
  const { help } = CANVAS_GUIDE[name];
  if (name === 'prefix_cache') return new Option(flagOf(name), help);
  if (name !== 'reveal') return new Option(`${flagOf(name)} <number>`, help);
  return new Option(`${flagOf(name)} <order>`, help).choices(
    canvasSettingsSchema.shape.reveal.unwrap().options,
  );
}
