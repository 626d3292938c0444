import { z } from 'zod';
import { canvasSettingsSchema } from '../../../../contract/canvas.ts';
import type { Vocabulary } from '../formats/vocabulary.ts';
import type { DiffusionFamily, Traits } from '../jobs/setup.ts';

/** Architectures that llama.cpp also has with a cache, under another name. */
const TWINS = new Map([
  ['llada', 'llama'],
  ['dream', 'qwen2'],
  ['rnd1', 'qwen3moe'],
]);
/** These began as autoregressive models, and reveal a whole reply as one block while a time falls. */
const LIKE_DREAM = new Set(['dream', 'rnd1']);

const number = z.coerce.number().optional();

/** The keys that matter here, nested at their dots as node-llama-cpp's reader gives them. */
const headerSchema = z.object({
  general: z.object({ architecture: z.string() }),
  tokenizer: z.object({ ggml: z.object({ mask_token_id: number }) }),
  gesso: z.object({ diffusion: z.object({ block_length: number }).optional() }).optional(),
  diffusion: z
    .object({
      shift_logits: z.boolean().optional(),
      canvas_length: number,
      eb_max_steps: number,
      eb_t_max: number,
      eb_t_min: number,
      eb_entropy_bound: number,
      eb_confidence_threshold: number,
      eb_stability_threshold: z.coerce.number().int().min(0).default(1),
    })
    .prefault({}),
});

export function twinOf(architecture: string): string | undefined {
  return TWINS.get(architecture);
}

/** LLaDA-MoE has no twin: unlike Qwen3-MoE, it does not renormalise its experts' weights. */
function hasCache(architecture: string): boolean {
  return architecture !== 'llada-moe';
}

/** `rows` is the most positions that one step can predict. */
export function traitsOf(
  family: DiffusionFamily,
  metadata: unknown,
  vocabulary: Vocabulary,
  rows: number,
): Traits {
  const { general, tokenizer, gesso, diffusion } = parse(headerSchema, metadata);
  const likeDream = LIKE_DREAM.has(general.architecture);
  const maskToken = family === 'uniform' ? -1 : tokenizer.ggml.mask_token_id;
  if (maskToken === undefined) throw new Error('it names no mask token (tokenizer.ggml.mask_token_id)');

  const defaults = {
    length: family === 'uniform' ? undefined : diffusion.canvas_length,
    block_length: gesso?.diffusion?.block_length ?? (likeDream ? rows : undefined),
    reveal: likeDream ? 'entropy' : undefined,
    steps: diffusion.eb_max_steps,
    temperature: diffusion.eb_t_max,
    final_temperature: diffusion.eb_t_min,
    entropy_bound: diffusion.eb_entropy_bound,
    stop_entropy: diffusion.eb_confidence_threshold,
  };
  const stated = Object.entries(defaults).filter(([, value]) => value !== undefined);
  return {
    family,
    maskToken,
    shift: diffusion.shift_logits ?? likeDream,
    count: likeDream ? 'timestep' : 'fixed',
    hasCache: hasCache(general.architecture) && family !== 'masked-lm',
    closing: family === 'masked-lm' ? [vocabulary.closing] : [],
    rows,
    stableSteps: diffusion.eb_stability_threshold,
    defaults: parse(canvasSettingsSchema, Object.fromEntries(stated)),
  };
}

function parse<Output>(schema: z.ZodType<Output>, input: unknown): Output {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const keys = parsed.error.issues.map(({ path }) => path.join('.'));
  throw new Error(`its header has no usable value for ${keys.join(' or ')}`);
}
