import { isDeepStrictEqual } from 'node:util';
import { resolveSettings, type Settings, type SettingsPatch } from '../../../contract/settings.ts';
import { FATES, type Fate, type Preview } from '../../../contract/traces.ts';
import { breakerOf, spellBreakers } from '../../sampler/breakers.ts';
import { prepareSampler } from '../../sampler/sampler.ts';
import type { Breaker, Replay, ReplayInput, SamplerConfig } from '../../sampler/types.ts';
import { verdictOf, type Source, type Trace } from './trace.ts';

/** What these rule out at a step comes from the reply so far, and no slider moves it. */
const MASKS: Fate[] = ['grammar', 'phrase'];

/** The settings that have no say in the distribution of a given step. */
const ASIDE: (keyof Settings)[] = [
  'seed',
  'reproducible',
  'max_tokens',
  'stop',
  'banned_phrases',
  'thinking',
  'thinking_budget',
  'loop_guard',
  'top_logprobs',
];

/** Other settings for a reply. The seed stays, and with it XTC's coin. */
function inPlaceOf(recorded: Settings, patch: SettingsPatch): Settings {
  return { ...resolveSettings(patch), ...Object.fromEntries(ASIDE.map((name) => [name, recorded[name]])) };
}

/** A breaker matters only if the history has its tokens, and the glossary has all of those. */
function breakersFor(trace: Trace, texts: string[]): Breaker[] {
  const tokens = trace.stored.glossary.pieces.map(([token]) => token);
  const piece = (index: number): Buffer => trace.piece(tokens[index] ?? -1);
  const tokenize = (text: string): Int32Array =>
    text === ''
      ? new Int32Array()
      : Int32Array.of(tokens.findIndex((_, at) => piece(at).toString() === text));
  const tokenAt = (index: number): number => tokens[index] ?? -1;
  const breakers = spellBreakers(texts, { size: tokens.length, endTokens: [], piece, tokenize });
  return breakers.map(({ heads, tail }) => ({ heads: heads.map(tokenAt), tail: tail.map(tokenAt) }));
}

function configFor(trace: Trace, settings: Settings, recorded: Settings): SamplerConfig {
  const { glossary } = trace.stored;
  const wanted = settings.dry_sequence_breakers;
  const { config } = prepareSampler(
    { ...settings, dry_sequence_breakers: wanted.filter((breaker) => typeof breaker === 'number') },
    { ...glossary, piece: (token) => trace.piece(token), tokenize: () => new Int32Array() },
  );
  if (!config.stages.includes('dry')) return config;
  const known = isDeepStrictEqual(wanted, recorded.dry_sequence_breakers) ? glossary.breakers : null;
  const texts = wanted.filter((breaker) => typeof breaker === 'string');
  return { ...config, breakers: known?.map(breakerOf) ?? [...config.breakers, ...breakersFor(trace, texts)] };
}

/** What was learnt stays learnt, and moves with its target. Steering that was off starts afresh. */
function steeringFor(
  { record }: Source,
  settings: Settings,
  recorded: Settings,
): Source['record']['steering'] {
  const { surpriseLimit, adaptiveTarget } = record.steering;
  const drift = recorded.mirostat ? surpriseLimit - 2 * recorded.mirostat_tau : 0;
  const adapted = !recorded.mirostat && recorded.adaptive_target >= 0;
  const lean = adapted ? adaptiveTarget - recorded.adaptive_target : 0;
  return {
    surpriseLimit: 2 * settings.mirostat_tau + drift,
    adaptiveTarget: Math.min(Math.max(settings.adaptive_target + lean, 0), 1),
  };
}

/** What the sampler needs to take a step again, with other settings. */
export function replayInput(source: Source, index: number, patch: SettingsPatch): ReplayInput {
  const { trace, record } = source;
  const { prompt, tokens } = trace.stored;
  const recorded = resolveSettings(trace.stored.settings);
  const settings = inPlaceOf(recorded, patch);
  const { known } = record;
  const last = record.listed.at(-1) ?? record.drawn;
  return {
    config: configFor(trace, settings, recorded),
    history: Int32Array.from([...prompt, ...tokens.subarray(0, index)]),
    ...steeringFor(source, settings, recorded),
    tokens: Int32Array.from(known, ({ token }) => token),
    logits: Float32Array.from(known, ({ logit }) => logit),
    fates: Uint8Array.from(known, ({ fate }) => FATES.indexOf(MASKS.includes(fate) ? fate : 'kept')),
    ceiling: last.logit,
    tailWeight: record.tailMass / Math.max(record.probability(last), Number.EPSILON),
  };
}

/** The record itself, if these settings sample as the reply's did. */
export function recordedPreview({ trace, record }: Source, patch: SettingsPatch): Preview | undefined {
  const recorded = resolveSettings(trace.stored.settings);
  if (!isDeepStrictEqual(inPlaceOf(recorded, patch), recorded)) return undefined;
  const verdicts = record.known.map((entry) => ({ ...verdictOf(entry), doubted: false }));
  return { verdicts, spread: 0, recorded: true };
}

export function previewOf({ fates, chances, doubted, spread }: Replay): Preview {
  const verdicts = Array.from(fates, (fate, index) => ({
    fate: FATES[fate] ?? 'unknown',
    chance: chances[index] ?? null,
    doubted: doubted[index] === 1,
  }));
  return { verdicts, spread, recorded: false };
}
