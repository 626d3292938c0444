import { z } from 'zod';
import { integer, number } from './settings.ts';

/**
 * How a model makes text. `uniform` refines a canvas of random tokens (DiffusionGemma); `masked` reveals masks
 * while it sees the whole canvas (LLaDA, Dream); `block` reveals them one block at a time and sees no later
 * block; `masked-lm` is a BERT-class encoder, which fills gaps but was never trained to write.
 */
export const familySchema = z.enum(['autoregressive', 'uniform', 'masked', 'block', 'masked-lm']);
export type Family = z.infer<typeof familySchema>;

/** The canvas settings that a user has changed. The rest come from the model and its family. */
export const canvasSettingsSchema = z
  .strictObject({
    /** The most tokens to generate. */
    length: integer(1, 65_536),
    /** The step cap: for each canvas of a `uniform` model, else for the whole run. */
    steps: integer(1, 65_536),
    temperature: number(0, 10),
    seed: integer(-1, 2 ** 32 - 1),
    /** `uniform`: the temperature falls from `temperature` to this. */
    final_temperature: number(0.001, 10),
    /** `uniform`: the total entropy, in nats, of the positions accepted in one step. */
    entropy_bound: number(0, 1000),
    /** `uniform`: a canvas is done when it is stable and its mean entropy is below this. */
    stop_entropy: number(0, 100),
    block_length: integer(1, 65_536),
    /** Every mask at least this likely is revealed at once. 0 reveals a fixed number a step. */
    threshold: number(0, 1),
    /** Which masks go first. */
    reveal: z.enum(['confidence', 'margin', 'entropy', 'random']),
    /** Classifier-free guidance. Above 0 it doubles the work. */
    guidance: number(0, 100),
    /** `masked`: reuse the text before the block between steps. Faster, and approximate. */
    prefix_cache: z.boolean(),
  })
  .partial();
export type CanvasSettings = z.infer<typeof canvasSettingsSchema>;

const MOST_SEGMENTS = 16_384;
const MOST_GAP_TOKENS = 65_536;
const LONGEST_TEMPLATE = 200_000;

/** Text that must stay, or a gap of so many tokens to fill. */
export const segmentSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('gap'), tokens: z.int().min(1).max(MOST_GAP_TOKENS) }),
]);
export type Segment = z.infer<typeof segmentSchema>;

/** One token's place on the canvas. A character that spans tokens is in the text of the last of them. */
export const cellSchema = z.object({
  /** Empty for a mask and for `unused`. */
  text: z.string(),
  /** A `draft` is the model's best guess so far; `unused` is an end or padding token, or lies after the end. */
  state: z.enum(['masked', 'draft', 'settled', 'pinned', 'unused']),
  confidence: z.number(),
});
export type Cell = z.infer<typeof cellSchema>;

/** The canvas after one step, as its changes since the step before. Step 0 lays the canvas out. */
export const frameSchema = z.object({
  step: z.number(),
  /** The cells on the canvas, which grows when one canvas follows another. */
  size: z.number(),
  changes: z.array(cellSchema.extend({ index: z.number() })),
  /** The cells that are settled, not counting pinned ones. */
  accepted: z.number(),
  /** Mean entropy in nats of the positions that this step predicted; null at step 0. */
  entropy: z.number().nullable(),
  /** Since step 0. */
  elapsedMs: z.number(),
});
export type Frame = z.infer<typeof frameSchema>;

const MASKED: Cell = { text: '', state: 'masked', confidence: 0 };

/** The cells after `frame`. Those that did not change are the same objects. */
export function applyFrame(cells: readonly Cell[], frame: Frame): Cell[] {
  const next = Array.from({ length: frame.size }, (_, index) => cells[index] ?? MASKED);
  for (const { index, ...cell } of frame.changes) next[index] = cell;
  return next;
}

/** One frame with the effect of both. */
export function mergeFrames(earlier: Frame, later: Frame): Frame {
  const changes = new Map([...earlier.changes, ...later.changes].map((change) => [change.index, change]));
  return { ...later, changes: [...changes.values()].filter(({ index }) => index < later.size) };
}

/** Why a template is too large for any model, or null if it is not. It costs no more than counting. */
export function templateExcess(segments: readonly Segment[]): string | null {
  const sum = (sizeOf: (segment: Segment) => number): number =>
    segments.reduce((total, segment) => total + sizeOf(segment), 0);
  const sizes = [
    [segments.length, MOST_SEGMENTS, 'texts and gaps'],
    [sum((segment) => (segment.type === 'gap' ? segment.tokens : 0)), MOST_GAP_TOKENS, 'tokens in its gaps'],
    [sum((segment) => (segment.type === 'text' ? segment.text.length : 0)), LONGEST_TEMPLATE, 'characters'],
  ] as const;
  const [size, most, unit] = sizes.find(([found, limit]) => found > limit) ?? [];
  if (size === undefined) return null;
  const [found, limit] = [size, most].map((count) => count?.toLocaleString('en-US'));
  return `The template has ${found} ${unit}, and may have ${limit}. Shorten it.`;
}

/** Why a family cannot make this canvas, or null if it can. No segments asks for a free reply to the prompt. */
export function canvasObstacle(family: Family, segments: readonly Segment[]): string | null {
  if (family === 'autoregressive')
    return 'It writes one token after another, so it has no canvas. Use it in chat.';
  const firstGap = segments.findIndex((segment) => segment.type === 'gap');
  if (segments.length > 0 && firstGap < 0) return 'There is no gap to fill.';
  if (family === 'masked-lm' && segments.length === 0) {
    return 'It is a masked language model: it fills gaps in your text, but was never trained to write a reply.';
  }
  if (family === 'block' && segments.slice(firstGap).some((segment) => segment.type === 'text')) {
    return 'It writes block by block and cannot see later text, so it can rewrite an ending but not fill a gap.';
  }
  return null;
}
