import type { Settings, SettingsPatch } from './settings.ts';

/** The groups that settings are shown in, in order. Only the first is for newcomers. */
export const SETTING_GROUPS = {
  basics: 'Basics',
  filters: 'Filters',
  repetition: 'Repetition',
  dry: 'DRY',
  variety: 'Variety',
  feedback: 'Mirostat and adaptive-p',
  advanced: 'Advanced',
} as const;
export type SettingGroup = keyof typeof SETTING_GROUPS;

export interface SettingGuide {
  label: string;
  /** Plain words, which also say what value turns the setting off. */
  help: string;
  group: SettingGroup;
  /** The useful range of a number. The schema accepts a wider one. */
  slider?: { min: number; max: number; step: number };
}

function guide(
  group: SettingGroup,
  label: string,
  help: string,
  range?: [number, number, number],
): SettingGuide {
  if (!range) return { group, label, help };
  const [min, max, step] = range;
  return { group, label, help, slider: { min, max, step } };
}

/** What each setting means to a user, in the order to show them. */
export const SETTINGS_GUIDE: Record<keyof Settings, SettingGuide> = {
  temperature: guide(
    'basics',
    'Temperature',
    'Higher is more varied. 0 always takes the likeliest token.',
    [0, 2, 0.05],
  ),
  max_tokens: guide('basics', 'Reply length', 'The most tokens in one reply. -1 is no limit.'),
  seed: guide('basics', 'Seed', 'The same seed gives the same reply. -1 picks a new one each time.'),
  thinking: guide('basics', 'Thinking', 'Whether a model that can think before it answers does so.'),

  top_k: guide('filters', 'Top-k', 'Keeps only this many of the likeliest tokens. 0 is off.', [0, 200, 1]),
  top_p: guide(
    'filters',
    'Top-p',
    'Keeps the likeliest tokens until their chances add up to this. 1 is off.',
    [0, 1, 0.01],
  ),
  min_p: guide(
    'filters',
    'Min-p',
    "Drops tokens below this share of the best token's chance. 0 is off.",
    [0, 1, 0.01],
  ),
  typical_p: guide(
    'filters',
    'Typical-p',
    'Keeps the tokens of most ordinary surprise, up to this total chance. 1 is off.',
    [0, 1, 0.01],
  ),
  top_n_sigma: guide(
    'filters',
    'Top-n-sigma',
    'Keeps tokens within this many standard deviations of the best. 0 or less is off.',
    [-1, 5, 0.1],
  ),
  top_a: guide(
    'filters',
    'Top-a',
    "Drops tokens below this times the square of the best token's chance. 0 is off.",
    [0, 1, 0.01],
  ),
  min_keep: guide(
    'filters',
    'Keep at least',
    'Top-p, min-p, typical-p, top-a and XTC leave at least this many tokens.',
    [0, 20, 1],
  ),

  loop_guard: guide(
    'repetition',
    'Loop guard',
    'When the model keeps repeating itself, goes back and tries again. Unless set, it is on only in the app.',
  ),
  repeat_penalty: guide(
    'repetition',
    'Repeat penalty',
    'Makes recent tokens less likely, by a factor. 1 is off.',
    [1, 2, 0.01],
  ),
  frequency_penalty: guide(
    'repetition',
    'Frequency penalty',
    'Makes a token less likely each time it has appeared. 0 is off.',
    [-2, 2, 0.05],
  ),
  presence_penalty: guide(
    'repetition',
    'Presence penalty',
    'Makes a token less likely once it has appeared. 0 is off.',
    [-2, 2, 0.05],
  ),
  repeat_last_n: guide(
    'repetition',
    'Penalty window',
    'How many tokens these three penalties look back. -1 is the whole context, 0 is off.',
    [-1, 2048, 1],
  ),
  lz_penalty: guide(
    'repetition',
    'LZ penalty',
    'Discourages repeating short phrases of the last 256 tokens. 0 is off.',
    [0, 1, 0.01],
  ),

  dry_multiplier: guide(
    'dry',
    'DRY strength',
    'Discourages continuing a passage that has appeared before. 0 is off; 0.8 is usual.',
    [0, 5, 0.05],
  ),
  dry_base: guide('dry', 'DRY growth', 'How fast the penalty grows with each token repeated.', [1, 4, 0.05]),
  dry_allowed_length: guide(
    'dry',
    'DRY allowance',
    'How many tokens may repeat before the penalty starts.',
    [1, 20, 1],
  ),
  dry_penalty_last_n: guide(
    'dry',
    'DRY window',
    'How many tokens DRY looks back. -1 is the whole context, 0 is off.',
    [-1, 8192, 1],
  ),
  dry_sequence_breakers: guide(
    'dry',
    'DRY breakers',
    'Text that ends a passage, so that DRY never matches across it.',
  ),

  xtc_probability: guide(
    'variety',
    'XTC chance',
    'How often the most obvious tokens are skipped. 0 is off.',
    [0, 1, 0.01],
  ),
  xtc_threshold: guide(
    'variety',
    'XTC threshold',
    'A token with at least this chance is obvious; the least obvious one stays.',
    [0, 0.5, 0.01],
  ),
  dynatemp_range: guide(
    'variety',
    'Dynamic temperature',
    'Moves the temperature by up to this much: up when the model is unsure. 0 is off.',
    [0, 2, 0.05],
  ),
  dynatemp_exponent: guide(
    'variety',
    'Dynamic temperature curve',
    'Higher keeps the temperature low until the model is very unsure.',
    [0, 5, 0.05],
  ),
  smoothing_factor: guide(
    'variety',
    'Smoothing',
    'Evens out the best tokens and pushes the rest down. 0 is off; lower is more varied.',
    [0, 10, 0.01],
  ),
  smoothing_curve: guide(
    'variety',
    'Smoothing curve',
    'Higher pushes unlikely tokens down harder.',
    [1, 10, 0.05],
  ),

  mirostat: guide(
    'feedback',
    'Mirostat',
    'Holds surprise steady, in place of the filters. 0 is off; 1 and 2 are its versions.',
    [0, 2, 1],
  ),
  mirostat_tau: guide(
    'feedback',
    'Mirostat target',
    'The surprise to aim for, in bits. Higher is more varied.',
    [0, 10, 0.1],
  ),
  mirostat_eta: guide('feedback', 'Mirostat rate', 'How fast mirostat corrects itself.', [0, 1, 0.01]),
  adaptive_target: guide(
    'feedback',
    'Adaptive-p target',
    'Prefers tokens whose chance is near this. Below 0 is off.',
    [-1, 1, 0.01],
  ),
  adaptive_decay: guide(
    'feedback',
    'Adaptive-p memory',
    'Higher averages over more of the past tokens.',
    [0, 0.99, 0.01],
  ),

  stop: guide('advanced', 'Stop at', 'Text that ends the reply, and is left out of it.'),
  banned_phrases: guide('advanced', 'Never say', 'Phrases that the reply must not hold, in any letter case.'),
  thinking_budget: guide('advanced', 'Thinking budget', 'The most tokens spent on thinking. -1 is no limit.'),
  ignore_eos: guide(
    'advanced',
    'Never end',
    'Bans the end token, so that the reply runs to its length limit.',
  ),
  logit_bias: guide('advanced', 'Token bias', 'Adds to the logits of chosen token ids. "-inf" bans a token.'),
  samplers: guide('advanced', 'Order', 'The stages to run, in order. A stage that is left out does not run.'),
  reproducible: guide(
    'advanced',
    'Repeat exactly',
    'Gives up some speed so that a seed repeats exactly. On when a seed is set.',
  ),
  top_logprobs: guide(
    'advanced',
    'Alternatives',
    'Reports this many of the likeliest tokens at each step. 0 is off.',
    [0, 20, 1],
  ),
};

/**
 * Applies a change made with the app's controls. DRY's default window of 64 tokens is too short to see a
 * repeated paragraph, so turning DRY on also selects the whole context, unless the user has chosen a window.
 */
export function changeSettings(current: SettingsPatch, change: SettingsPatch): SettingsPatch {
  const turnsDryOn = !current.dry_multiplier && Boolean(change.dry_multiplier);
  return { ...(turnsDryOn && { dry_penalty_last_n: -1 }), ...current, ...change };
}
