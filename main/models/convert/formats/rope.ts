import { z } from 'zod';
import { FILES, validate } from './files.ts';
import type { Layout } from './layouts.ts';

const positive = z.number().positive();

const parameters = z.object({
  rope_type: z.string().optional(),
  type: z.string().optional(),
  rope_theta: positive.optional(),
  factor: positive.default(1),
  original_max_position_embeddings: z.uint32().positive().nullish(),
  low_freq_factor: positive.default(1),
  high_freq_factor: positive.default(4),
  // llama.cpp has these built in, and would ignore any other value.
  partial_rotary_factor: z.literal(1).nullish(),
  beta_fast: z.literal(32).nullish(),
  beta_slow: z.literal(1).nullish(),
  truncate: z.literal(true).nullish(),
  attention_factor: z.null().optional(),
  mscale_all_dim: z.literal(0).nullish(),
});

/** transformers 5 moved `rope_theta` and `rope_scaling` into `rope_parameters`. */
const fields = z.object({
  rope_theta: positive.nullish(),
  rope_scaling: parameters.nullish(),
  rope_parameters: parameters.nullish(),
  partial_rotary_factor: z.literal(1).nullish(),
});

interface Llama3Scaling {
  type: 'llama3';
  factor: number;
  originalContext: number;
  lowTurns: number;
  highTurns: number;
}

/** The rotary position embedding. */
export interface Rope {
  base: number;
  scaling?:
    | Llama3Scaling
    | { type: 'linear'; factor: number }
    | { type: 'yarn'; factor: number; originalContext: number };
}

export function parseRope(json: unknown, layout: Layout, context: number): Rope {
  const config = validate(FILES.config, fields, json);
  // Model cards tell users to add `rope_scaling` by hand, so it wins.
  const given = config.rope_scaling ?? config.rope_parameters;
  const base = given?.rope_theta ?? config.rope_parameters?.rope_theta ?? config.rope_theta ?? 10_000;
  const type = given?.rope_type ?? given?.type ?? 'default';
  // Dynamic scaling only starts beyond the trained context.
  if (!given || type === 'default' || type === 'dynamic') return { base };

  const { factor, low_freq_factor: lowTurns, high_freq_factor: highTurns } = given;
  const originalContext = given.original_max_position_embeddings ?? context;
  if (type === 'linear') return { base, scaling: { type, factor } };
  if (type === 'yarn') return { base, scaling: { type, factor, originalContext } };
  if (type === 'llama3' && layout.ropeFactors) {
    return { base, scaling: { type, factor, originalContext, lowTurns, highTurns } };
  }
  throw new Error(
    `${FILES.config} asks for "${type}" rope scaling, which cannot be imported for ${layout.architecture} models. ` +
      'Look for a GGUF version of the model.',
  );
}

/**
 * What Llama 3 divides each frequency by: nothing if it turns often within the original context,
 * the whole factor if it hardly turns, and a blend in between.
 */
export function frequencyDivisors(base: number, scaling: Llama3Scaling, headSize: number): Float32Array {
  const { factor, originalContext, lowTurns, highTurns } = scaling;
  return Float32Array.from({ length: headSize / 2 }, (_, pair) => {
    const turns = originalContext / (2 * Math.PI * base ** ((2 * pair) / headSize));
    if (turns >= highTurns) return 1;
    if (turns <= lowTurns) return factor;
    const kept = (turns - lowTurns) / (highTurns - lowTurns);
    return 1 / (kept + (1 - kept) / factor);
  });
}
