import type { SettingsPatch } from '../../../../contract/settings.ts';
import { Draft } from './draft.ts';
import type { Fields } from './fields.ts';
import { TRANSFORMERS_ONLY } from './generation-config.ts';
import { readStages, textGenOrder } from './order.ts';

/** Every filter off. */
export const NEUTRAL: SettingsPatch = { temperature: 1, top_k: 0, top_p: 1, min_p: 0, repeat_penalty: 1 };

/** Keys that a generation_config.json never has. */
export const TEXTGEN_KEYS = [
  'sampler_priority',
  'temperature_last',
  'repetition_penalty_range',
  'dynamic_temperature',
  'dynatemp_low',
  'dynatemp_high',
  'dry_multiplier',
  'dry_base',
  'dry_allowed_length',
  'xtc_probability',
  'xtc_threshold',
  'mirostat_mode',
  'mirostat_tau',
  'smoothing_factor',
  'top_n_sigma',
  'adaptive_target',
  'top_a',
  'tfs',
];

export function fromTextGen(fields: Fields): Draft {
  const draft = new Draft({ ...NEUTRAL, repeat_last_n: 1024 });
  draft.copy(fields, ['temperature', 'frequency_penalty', 'presence_penalty'], {
    repetition_penalty: 'repeat_penalty',
    max_new_tokens: 'max_tokens',
  });
  draft.copyPositive(fields, 'top_n_sigma', 'top_n_sigma', -1);
  draft.copyPositive(fields, 'repetition_penalty_range', 'repeat_last_n', -1);
  draft.set('dry_penalty_last_n', draft.settings.repeat_last_n);
  copyCommon(draft, fields);
  const [low, high] = [fields.number('dynatemp_low'), fields.number('dynatemp_high')];
  if (fields.flag('dynamic_temperature')) setDynamicTemperature(draft, low ?? 1, high ?? 1);
  applyDoSample(draft, fields);
  draft.set(
    'samplers',
    textGenOrder(readStages(draft, fields, 'sampler_priority'), fields.flag('temperature_last')),
  );
  draft.finish(fields, { ...TRANSFORMERS_ONLY, tfs: [1] });
  return draft;
}

/** What TextGen and SillyTavern spell alike. */
export function copyCommon(draft: Draft, fields: Fields): void {
  draft.copy(fields, ['top_p', 'min_p', 'typical_p', 'top_a', 'xtc_probability', 'xtc_threshold', 'seed']);
  draft.copy(fields, ['dry_multiplier', 'dry_base', 'dry_allowed_length', 'adaptive_decay']);
  draft.copy(fields, ['dynatemp_exponent', 'smoothing_factor', 'smoothing_curve']);
  draft.copy(fields, ['mirostat_tau', 'mirostat_eta'], { mirostat_mode: 'mirostat' });
  draft.copyPositive(fields, 'top_k', 'top_k', 0);
  draft.copyPositive(fields, 'adaptive_target', 'adaptive_target', -1);
  draft.set('dry_sequence_breakers', fields.take('dry_sequence_breakers'));
  draft.set('ignore_eos', fields.flag('ban_eos_token'));
}

/** They give the two ends of the range, and Gesso its middle and its reach. */
export function setDynamicTemperature(draft: Draft, low: number, high: number): void {
  const half = (sum: number): number => Number((sum / 2).toPrecision(12));
  draft.set('temperature', half(low + high));
  draft.set('dynatemp_range', half(Math.abs(high - low)));
}

export function applyDoSample(draft: Draft, fields: Fields): void {
  if (fields.flag('do_sample') !== false) return;
  draft.set('temperature', 0);
  if (draft.settings.dynatemp_range) draft.set('dynatemp_range', 0);
}
