import { isDeepStrictEqual } from 'node:util';
import type { Outcome } from '../../../../../contract/activity.ts';
import { CANVAS_DEFAULTS, canvasSettingApplies } from '../../../../../contract/canvas-defaults.ts';
import { canvasSettingsSchema, type CanvasSettings, type Family } from '../../../../../contract/canvas.ts';
import { DEFAULT_SETTINGS, settingsSchema, type Settings } from '../../../../../contract/settings.ts';
import { RequestError } from '../../../../inference/request-error.ts';
import { warning } from '../../../../support/outcomes.ts';
import type { Vocabulary } from '../../formats/vocabulary.ts';
import type { Traits } from '../../jobs/setup.ts';

const CHAT_SETTINGS_THAT_APPLY = new Set([
  'temperature',
  'seed',
  'reproducible',
  'max_tokens',
  'stop',
  'thinking',
  'ignore_eos',
]);
/** OpenAI's API has no -inf, and says that this bias bans a token. */
const BANNING_BIAS = -100;
const HIGHEST_TEMPERATURE = 10;
/** The prefix cache is refreshed at each block, so a reply in one block would never refresh it. */
const CACHED_BLOCK_LENGTH = 32;

/** What a setting is where the family has no such thing. */
const NEUTRAL: Required<CanvasSettings> = {
  length: 1,
  steps: 1,
  temperature: 0,
  seed: 0,
  final_temperature: 1,
  entropy_bound: 0,
  stop_entropy: 0,
  block_length: 65_536,
  threshold: 0,
  reveal: 'confidence',
  guidance: 0,
  prefix_cache: false,
};

/** The settings that the family has. */
export function settingsOf(family: Family, settings: CanvasSettings): CanvasSettings {
  const names = canvasSettingsSchema.keyof().options.filter((name) => canvasSettingApplies(family, name));
  return Object.fromEntries(
    names.flatMap((name) => (settings[name] === undefined ? [] : [[name, settings[name]]])),
  );
}

/** Names the canvas settings that were given to a family that does not have them. */
export function foreignSettings(family: Family, given: CanvasSettings): Outcome[] {
  const foreign = canvasSettingsSchema
    .keyof()
    .options.filter((name) => given[name] !== undefined && !canvasSettingApplies(family, name));
  if (foreign.length === 0) return [];
  const message = `Left unused, as this model's family (${family}) has no such setting: ${foreign.join(', ')}.`;
  return [warning('canvas.settings.unused', message)];
}

/**
 * Canvas settings come first, then chat settings that were changed, then the model's defaults and the family's.
 * `length` and `steps` are still to be fitted to the request.
 */
export function mergeSettings(
  { family, defaults }: Traits,
  given: CanvasSettings,
  chat: Settings,
): { settings: Required<CanvasSettings>; outcomes: Outcome[] } {
  const outcomes = [...foreignSettings(family, given), ...foreignChatSettings(chat)];
  const settings = {
    ...NEUTRAL,
    ...CANVAS_DEFAULTS[family],
    ...settingsOf(family, { ...defaults, ...given }),
  };
  if (settings.seed < 0) settings.seed = chat.seed;
  if (given.temperature === undefined && chat.temperature !== DEFAULT_SETTINGS.temperature) {
    settings.temperature = chat.temperature;
  }
  if (settings.temperature > HIGHEST_TEMPERATURE) {
    const message = `The temperature is held to ${HIGHEST_TEMPERATURE}, the highest that a canvas takes.`;
    outcomes.push(warning('canvas.settings.temperature', message));
  }
  settings.temperature = Math.min(Math.max(settings.temperature, 0), HIGHEST_TEMPERATURE);
  if (family === 'masked' && settings.prefix_cache && given.block_length === undefined) {
    settings.block_length = Math.min(settings.block_length, CACHED_BLOCK_LENGTH);
  }
  if (given.final_temperature === undefined && settings.temperature > 0) {
    settings.final_temperature = Math.min(settings.final_temperature, settings.temperature);
  }
  return { settings, outcomes };
}

/** The tokens that the model suppresses, and those that `logit_bias` and `ignore_eos` ban. */
export function bannedTokens(
  { size, suppressedTokens, endTokens }: Pick<Vocabulary, 'size' | 'suppressedTokens' | 'endTokens'>,
  { logit_bias, ignore_eos }: Settings,
): Int32Array {
  const asked = Object.entries(logit_bias).flatMap(([token, bias]) => (bans(bias) ? Number(token) : []));
  const unknown = asked.find((token) => token >= size);
  if (unknown !== undefined) {
    throw new RequestError(
      'invalid',
      `logit_bias names the token ${unknown}, but the model's last is ${size - 1}.`,
    );
  }
  const banned = new Set([...suppressedTokens, ...asked, ...(ignore_eos ? endTokens : [])]);
  // A mask is banned as well.
  if (banned.size < size - 1) return Int32Array.from(banned);
  throw new RequestError('invalid', 'logit_bias bans every token. Leave the model something to write.');
}

function bans(bias: Settings['logit_bias'][string]): boolean {
  return bias === '-inf' || bias <= BANNING_BIAS;
}

function foreignChatSettings(given: Settings): Outcome[] {
  const chat: Settings = {
    ...given,
    ...(Object.values(given.logit_bias).every(bans) && { logit_bias: {} }),
    ...(given.loop_guard === false && { loop_guard: null }),
  };
  const changed = settingsSchema
    .keyof()
    .options.filter(
      (name) => !CHAT_SETTINGS_THAT_APPLY.has(name) && !isDeepStrictEqual(chat[name], DEFAULT_SETTINGS[name]),
    );
  if (changed.length === 0) return [];
  const message = `Left unused, as a diffusion model does not choose tokens one at a time: ${changed.join(', ')}.`;
  return [warning('canvas.chat-settings.unused', message)];
}
