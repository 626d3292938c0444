import { isDeepStrictEqual } from 'node:util';
import { DEFAULT_SETTINGS, type Settings } from '../../../contract/settings.ts';
import type { Dialect } from './dialects.ts';

type Name = keyof Settings;

/** A look-back for "the whole context", where the server has not said how long that is. */
const ASSUMED_CONTEXT = 32_768;

/** Most settings have an effect when they differ from their default. These have a test of their own. */
const MATTERS: Partial<Record<Name, (settings: Settings) => boolean>> = {
  top_k: ({ top_k }) => top_k > 0,
  min_p: ({ min_p }) => min_p > 0,
  top_n_sigma: ({ top_n_sigma }) => top_n_sigma > 0,
  min_keep: ({ min_keep }) => min_keep > 1,
  adaptive_target: ({ adaptive_target }) => adaptive_target >= 0,
  loop_guard: ({ loop_guard }) => loop_guard === true,
  // Servers without a window penalise over all the text.
  repeat_last_n: (settings) =>
    settings.repeat_last_n >= 0 &&
    (settings.repeat_penalty !== 1 || settings.frequency_penalty !== 0 || settings.presence_penalty !== 0),
};

/** A setting that only tunes another has no effect while that one is off. */
const TUNES: Partial<Record<Name, Name>> = {
  xtc_threshold: 'xtc_probability',
  dynatemp_exponent: 'dynatemp_range',
  smoothing_curve: 'smoothing_factor',
  dry_base: 'dry_multiplier',
  dry_allowed_length: 'dry_multiplier',
  dry_penalty_last_n: 'dry_multiplier',
  dry_sequence_breakers: 'dry_multiplier',
  mirostat_tau: 'mirostat',
  mirostat_eta: 'mirostat',
  adaptive_decay: 'adaptive_target',
};

function matters(name: Name, settings: Settings): boolean {
  const tuned = TUNES[name];
  if (tuned && !matters(tuned, settings)) return false;
  return MATTERS[name]?.(settings) ?? !isDeepStrictEqual(settings[name], DEFAULT_SETTINGS[name]);
}

/** The fields for a request, and each setting that would have had an effect but cannot be sent. */
export function mapSettings(
  settings: Settings,
  mappings: Dialect['settings'],
  contextLength: number | null,
): { fields: object; unsupported: Name[] } {
  const fields = {};
  const unsupported: Name[] = [];
  for (const name of Object.keys(DEFAULT_SETTINGS) as Name[]) {
    const mapped = mappings[name]?.(settings, contextLength ?? ASSUMED_CONTEXT);
    if (mapped) Object.assign(fields, mapped);
    else if (matters(name, settings)) unsupported.push(name);
  }
  return { fields, unsupported };
}
