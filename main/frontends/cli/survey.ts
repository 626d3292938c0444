import { z } from 'zod';
import { parseSettings, resolveSettings, type SettingsPatch } from '../../../contract/settings.ts';
import { createSampler } from '../../engine/process/addon/addon.ts';
import { messageOf } from '../../support/errors.ts';
import { drawIncidents, routeKind } from '../../sampler/outcomes.ts';
import { prepareSampler } from '../../sampler/sampler.ts';
import type { SamplerVocabulary, TokenLogprobs } from '../../sampler/types.ts';

const MAX_DRAWS = 100_000_000;

/** JSON has no way to write these but as text. */
const SPELT_LOGITS = new Map([
  ['-inf', -Infinity],
  ['-infinity', -Infinity],
  ['inf', Infinity],
  ['+inf', Infinity],
  ['infinity', Infinity],
  ['nan', NaN],
]);

function wholeNumber(max: number): z.ZodNumber {
  const error = `must be a whole number from 0 to ${max}`;
  return z.number({ error }).int({ error }).min(0, { error }).max(max, { error });
}

const requestSchema = z.strictObject(
  {
    logits: z
      .array(z.unknown(), { error: 'must be a list of numbers' })
      .min(1, { error: 'must not be empty' }),
    history: z.array(wholeNumber(2 ** 31 - 1), { error: 'must be a list of token ids' }).default([]),
    settings: z.unknown().default({}),
    draws: wholeNumber(MAX_DRAWS).default(0),
  },
  { error: 'must be an object with logits and, if wanted, history, settings and draws' },
);

export interface SurveyAnswer {
  probs: Record<string, number>;
  counts: Record<string, number>;
  entropy: number;
  dispatch: string;
  seed: number;
  logprobs?: TokenLogprobs;
  warnings?: string[];
}

/** Answers one line of `gesso sample`. A bad line gets an error, and does not stop the next. */
export function answerLine(line: string): SurveyAnswer | { error: string } {
  try {
    return survey(JSON.parse(line.trim()));
  } catch (error) {
    if (!(error instanceof SyntaxError)) return { error: messageOf(error) };
    const hint = /[[,\s]-?(NaN|Infinity)\b/.test(line) ? ' Write NaN and Infinity in quotes.' : '';
    return { error: `The line is not JSON: ${error.message}.${hint}` };
  }
}

function survey(input: unknown): SurveyAnswer {
  const request = parseRequest(input);
  const logits = Float32Array.from(request.logits, logitFrom);
  const patch = parseSettings(request.settings);
  const settings = resolveSettings(patch);
  const { config, outcomes } = prepareSampler(settings, bareVocabulary(logits.length));
  const sampler = createSampler(config, Int32Array.from(request.history));
  const { probabilities, counts, entropy, draw } = sampler.survey(logits, request.draws);
  sampler.close();
  if (draw.error !== undefined) throw new Error(draw.error);

  const warned = [...outcomes, ...drawIncidents(draw)].filter((outcome) => outcome.level === 'warning');
  const warnings = [...needsVocabulary(patch), ...warned.map((outcome) => outcome.message)];
  return {
    probs: nonZero(probabilities),
    counts: nonZero(counts),
    entropy,
    dispatch: routeKind(draw, 'in-place'),
    seed: settings.seed,
    ...(draw.logprobs && { logprobs: draw.logprobs }),
    ...(warnings.length > 0 && { warnings }),
  };
}

function parseRequest(input: unknown): z.infer<typeof requestSchema> {
  const parsed = requestSchema.safeParse(input);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  if (issue?.code === 'unrecognized_keys')
    throw new Error(`The line has no use for ${issue.keys.join(' or ')}: it ${issue.message}`);
  throw new Error(issue && `${issue.path.join('.') || 'The line'} ${issue.message}`);
}

function logitFrom(value: unknown, index: number): number {
  const logit = typeof value === 'string' ? SPELT_LOGITS.get(value.toLowerCase()) : value;
  if (typeof logit === 'number') return logit;
  throw new Error(`logits.${index} must be a number, "-inf", "inf" or "nan"`);
}

/** With no model, tokens have no text and none of them ends a reply. */
function bareVocabulary(size: number): SamplerVocabulary {
  const nothing = new Uint8Array();
  return { size, endTokens: [], piece: () => nothing, tokenize: () => new Int32Array() };
}

function needsVocabulary({ dry_sequence_breakers: breakers = [], ignore_eos }: SettingsPatch): string[] {
  const warnings: string[] = [];
  if (breakers.some((breaker) => typeof breaker === 'string')) {
    warnings.push('Tokens have no text here, so only the DRY breakers given as token ids apply.');
  }
  if (ignore_eos) warnings.push('There is no end token here for ignore_eos to ban. Use logit_bias.');
  return warnings;
}

function nonZero(values: Float64Array | Int32Array): Record<string, number> {
  const found: Record<string, number> = {};
  values.forEach((value, token) => {
    if (value > 0) found[token] = value;
  });
  return found;
}
