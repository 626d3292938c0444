import { STAGES, type Stage } from '../../../../contract/settings.ts';
import type { Draft } from './draft.ts';
import type { Fields } from './fields.ts';
import { shown, squeeze } from './values.ts';

/** Other apps' names for our stages. An empty list is a stage that Gesso lacks, or that it always runs last. */
const ALIASES: Record<string, Stage[]> = {
  repetition_penalty: ['penalties'],
  presence_penalty: ['penalties'],
  frequency_penalty: ['penalties'],
  temp: ['temperature'],
  dynamic_temperature: ['temperature'],
  quadratic: ['smoothing'],
  quadratic_sampling: ['smoothing'],
  typ: ['typical_p'],
  typ_p: ['typical_p'],
  typical: ['typical_p'],
  nucleus: ['top_p'],
  top_p_top_k: ['top_k', 'top_p'],
  adaptive_p: [],
  mirostat: [],
  tfs: [],
  tfs_z: [],
  epsilon_cutoff: [],
  eta_cutoff: [],
  no_repeat_ngram: [],
  encoder_repetition_penalty: [],
  // KoboldCpp numbers its stages.
  0: ['top_k'],
  1: ['top_a'],
  2: ['top_p', 'min_p'],
  3: [],
  4: ['typical_p'],
  5: ['temperature', 'smoothing'],
  6: ['penalties'],
};

const NAMED = new Map([
  ...STAGES.map((stage): [string, Stage[]] => [squeeze(stage), [stage]]),
  ...Object.entries(ALIASES).map(([name, stages]): [string, Stage[]] => [squeeze(name), stages]),
]);

/** llama.cpp has always listed these, so one that its list lacks did not run. The others may postdate a file. */
const ALWAYS_LISTED: readonly Stage[] = ['top_k', 'typical_p', 'top_p', 'min_p', 'temperature'];

/** The stages that a list names, or a text with a name a line or with commas or semicolons between. */
export function readStages(draft: Draft, fields: Fields, key: string): Stage[] | undefined {
  const names = (fields.texts(key) ?? []).flatMap((text) => text.split(/[\s,;]+/)).filter(Boolean);
  if (names.length === 0) return undefined;
  const stages = names.flatMap((name) => {
    const named = NAMED.get(squeeze(name));
    if (!named) draft.warnings.push(`${key} names ${shown(name)}, a stage that Gesso does not know.`);
    return named ?? [];
  });
  return [...new Set(stages)];
}

/** Adds each missing stage after the one that it follows by default, so that turning it on later works. */
export function withEveryStage(listed: readonly Stage[]): Stage[] {
  const order = [...listed];
  for (const [index, stage] of STAGES.entries()) {
    const before = STAGES[index - 1];
    if (!order.includes(stage)) order.splice(before ? order.indexOf(before) + 1 : 0, 0, stage);
  }
  return order;
}

export function llamaOrder(listed: readonly Stage[]): Stage[] {
  return withEveryStage(listed).filter((stage) => listed.includes(stage) || !ALWAYS_LISTED.includes(stage));
}

const TEXTGEN_ORDER: readonly Stage[] = [
  'penalties',
  'dry',
  'top_n_sigma',
  'temperature',
  'smoothing',
  'top_k',
  'top_p',
  'typical_p',
  'top_a',
  'min_p',
  'xtc',
];

/** TextGen runs what its list lacks at the end. Penalties, which its older lists never held, go first. */
export function textGenOrder(listed: readonly Stage[] = TEXTGEN_ORDER, temperatureLast = false): Stage[] {
  const first = (['penalties', 'dry'] as const).filter((stage) => !listed.includes(stage));
  const order = withEveryStage([...new Set([...first, ...listed, ...TEXTGEN_ORDER])]);
  const goesLast = (stage: Stage): boolean =>
    temperatureLast && (stage === 'temperature' || stage === 'smoothing');
  return [...order.filter((stage) => !goesLast(stage)), ...order.filter(goesLast)];
}
