import { z } from 'zod';
import { isRecord } from './is-record.ts';
import { respell } from './settings-spellings.ts';

/** The stages that `samplers` may reorder, in their default order. */
export const STAGES = [
  'penalties',
  'lz',
  'dry',
  'top_n_sigma',
  'top_k',
  'typical_p',
  'top_p',
  'min_p',
  'top_a',
  'xtc',
  'smoothing',
  'temperature',
] as const;
export type Stage = (typeof STAGES)[number];

const MAX_INT32 = 2 ** 31 - 1;
const MAX_SEED = 2 ** 32 - 1;

export function number(min: number, max: number): z.ZodNumber {
  const error = `must be a number from ${min} to ${max}`;
  return z.number({ error }).min(min, { error }).max(max, { error });
}

export function integer(min: number, max = MAX_INT32): z.ZodNumber {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.number({ error }).int({ error }).min(min, { error }).max(max, { error });
}

const probability = number(0, 1);
const tokenId = integer(0);
const text = z.string({ error: 'must be text' }).min(1, { error: 'must not be empty' });
const TOKEN_KEY = /^(0|[1-9]\d*)$/;
const isBias = (value: unknown): boolean =>
  value === '-inf' || (typeof value === 'number' && Math.abs(value) <= 1000);
const bias = z.custom<number | '-inf'>(isBias, { error: 'must be a number from -1000 to 1000, or "-inf"' });
const flag = z.boolean({ error: 'must be true or false' });

/** Every setting of one request, in its canonical spelling. Names and rules are llama.cpp's. */
export const settingsSchema = z.strictObject({
  temperature: number(-100, 100),
  top_k: integer(-MAX_INT32),
  top_p: probability,
  min_p: probability,
  typical_p: probability,
  top_n_sigma: number(-100, 100),
  top_a: probability,
  min_keep: integer(0),
  xtc_probability: probability,
  xtc_threshold: probability,
  dynatemp_range: number(0, 100),
  dynatemp_exponent: number(0, 100),
  smoothing_factor: number(0, 10),
  smoothing_curve: number(1, 10),
  repeat_penalty: number(0.01, 100),
  frequency_penalty: number(-100, 100),
  presence_penalty: number(-100, 100),
  repeat_last_n: integer(-1),
  lz_penalty: number(0, 100),
  dry_multiplier: number(0, 100),
  dry_base: number(1, 100),
  dry_allowed_length: integer(1),
  dry_penalty_last_n: integer(-1),
  dry_sequence_breakers: z.array(z.union([text, tokenId], { error: 'must be text or a token id' }), {
    error: 'must be a list, or a JSON string that holds one',
  }),
  mirostat: integer(0, 2),
  mirostat_tau: number(0, 100),
  mirostat_eta: number(0, 10),
  adaptive_target: number(-1, 1),
  adaptive_decay: number(0, 0.99),
  /** Token id to bias. JSON has no infinity, so a ban is spelt "-inf". */
  logit_bias: z.record(z.string().regex(TOKEN_KEY), bias, { error: 'must map token ids to biases' }),
  ignore_eos: flag,
  samplers: z
    .array(z.enum(STAGES, { error: `must be one of ${STAGES.join(', ')}` }), {
      error: 'must be a list of stages',
    })
    .refine((stages) => new Set(stages).size === stages.length, { error: 'must not name a stage twice' }),
  seed: integer(-1, MAX_SEED),
  reproducible: flag,
  max_tokens: integer(-1),
  stop: z.array(text, { error: 'must be a list of texts' }),
  banned_phrases: z.array(text, { error: 'must be a list of texts' }),
  /** Null leaves it to the model's template. */
  thinking: flag.nullable(),
  thinking_budget: integer(-1),
  /** Null is on in the app, and off elsewhere. */
  loop_guard: flag.nullable(),
  top_logprobs: integer(0, 100),
});

export type Settings = z.infer<typeof settingsSchema>;

/** The settings that a user has changed; the rest take their defaults. */
export const settingsPatchSchema = settingsSchema.partial();
export type SettingsPatch = Partial<Settings>;

export const DEFAULT_SETTINGS: Settings = {
  temperature: 0.8,
  top_k: 40,
  top_p: 0.95,
  min_p: 0.05,
  typical_p: 1,
  top_n_sigma: -1,
  top_a: 0,
  min_keep: 0,
  xtc_probability: 0,
  xtc_threshold: 0.1,
  dynatemp_range: 0,
  dynatemp_exponent: 1,
  smoothing_factor: 0,
  smoothing_curve: 1,
  repeat_penalty: 1,
  frequency_penalty: 0,
  presence_penalty: 0,
  repeat_last_n: 64,
  lz_penalty: 0,
  dry_multiplier: 0,
  dry_base: 1.75,
  dry_allowed_length: 2,
  dry_penalty_last_n: 64,
  dry_sequence_breakers: ['\n', ':', '"', '*'],
  mirostat: 0,
  mirostat_tau: 5,
  mirostat_eta: 0.1,
  adaptive_target: -1,
  adaptive_decay: 0.9,
  logit_bias: {},
  ignore_eos: false,
  samplers: [...STAGES],
  seed: -1,
  reproducible: false,
  max_tokens: -1,
  stop: [],
  banned_phrases: [],
  thinking: null,
  thinking_budget: -1,
  loop_guard: null,
  top_logprobs: 0,
};

/**
 * How many entries a request may give each list, and how many characters each of them. They are no part of the
 * schema, so that a stored preset or chat opens whole whatever it holds.
 */
const LIST_LIMITS: Partial<Record<keyof Settings, { entries: number; length: number }>> = {
  dry_sequence_breakers: { entries: 256, length: 128 },
  logit_bias: { entries: 65_536, length: 16 },
  samplers: { entries: 64, length: 64 },
  stop: { entries: 256, length: 1024 },
  banned_phrases: { entries: 4096, length: 512 },
};
/** Of a list that is given as one text. */
const MOST_CHARACTERS = 65_536;
const MOST_ISSUES = 3;

/** Checks settings from outside, and throws one line that names the setting and what it may be. */
export function parseSettings(input: unknown): SettingsPatch {
  // Once before respelling, which reads every entry, and once after, since it can make a list of a text.
  const settings = withinLimits(respell(withinLimits(input), STAGES));
  const parsed = settingsPatchSchema.safeParse(withFirstBadBias(settings));
  if (parsed.success) return parsed.data;
  const { issues } = parsed.error;
  const more = issues.length > MOST_ISSUES ? [`and ${issues.length - MOST_ISSUES} more`] : [];
  throw new Error([...issues.slice(0, MOST_ISSUES).map(describeIssue), ...more].join('; '));
}

function withinLimits(settings: unknown): unknown {
  for (const [name, { entries, length }] of Object.entries(LIST_LIMITS)) {
    const value = isRecord(settings) ? settings[name] : undefined;
    const list: unknown[] = Array.isArray(value) ? value : isRecord(value) ? Object.keys(value) : [];
    const refuse = (most: number, what: string): never => {
      throw new Error(`${name} must have at most ${most.toLocaleString('en-US')} ${what}`);
    };
    if (typeof value === 'string' && value.length > MOST_CHARACTERS) refuse(MOST_CHARACTERS, 'characters');
    if (list.length > entries) refuse(entries, 'entries');
    if (list.some((entry) => typeof entry === 'string' && entry.length > length))
      refuse(length, 'characters in an entry');
  }
  return settings;
}

/** zod reads a record to its end, and takes long to describe each of thousands of faults. */
function withFirstBadBias(settings: unknown): unknown {
  if (!isRecord(settings) || !isRecord(settings.logit_bias)) return settings;
  const biases = settings.logit_bias;
  const bad = Object.keys(biases).find((token) => !TOKEN_KEY.test(token) || !isBias(biases[token]));
  return bad === undefined ? settings : { ...settings, logit_bias: { [bad]: biases[bad] } };
}

function describeIssue(issue: z.core.$ZodIssue): string {
  if (issue.code === 'unrecognized_keys') return `there is no setting called ${issue.keys.join(' or ')}`;
  return issue.path.length === 0 ? 'settings must be an object' : `${issue.path.join('.')} ${issue.message}`;
}

/** Fills in the defaults and picks the seed, so that the result says exactly what a reply ran with. */
export function resolveSettings(patch: SettingsPatch): Settings {
  const settings = { ...DEFAULT_SETTINGS, ...patch };
  const seeded = settings.seed >= 0;
  return {
    ...settings,
    seed: seeded ? settings.seed : Math.floor(Math.random() * MAX_SEED),
    reproducible: patch.reproducible ?? seeded,
  };
}
