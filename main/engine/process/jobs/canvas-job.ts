// What the text thread asks of a diffusion model, what the decode thread answers, and the canvas that both keep.
import type { CanvasSettings, Cell } from '../../../../contract/canvas.ts';
import type { CanvasReduction, SamplerBackend } from '../../../sampler/types.ts';
import type { Conditioning } from '../addon/diffusion-gemma.ts';
import type { Reuse } from './messages.ts';
import type { Traits } from './setup.ts';
import { mediaWithin, type Spans } from './spans.ts';

/** Positions of the canvas that are denoised together. A block may begin in the prompt, or run past the canvas. */
export interface Block {
  start: number;
  end: number;
}

/** One request, in tokens. */
export interface CanvasJob {
  id: number;
  prompt: Spans<Int32Array>;
  /** The canvas: a pinned token, or GAP. */
  template: Int32Array;
  /** In order. Together they hold every gap, and each holds at least one. */
  blocks: Block[];
  /** Those that do not apply to the family are neutral. */
  settings: Required<CanvasSettings>;
  /** Whether to leave what earlier requests have read unused. */
  reproducible: boolean;
  backend: SamplerBackend;
  /** Whether the reference sampler checks each step. */
  check: boolean;
  endTokens: readonly number[];
  /** Tokens that are never written. */
  banned: Int32Array;
  /** What was read for one origin is never reused for the other. */
  origin: 'app' | 'api';
}

export interface StepEvent {
  type: 'step';
  /** The block's part of the canvas, from position `start` on. */
  places: Place[];
  start: number;
  /** The positions before this one will not change again. */
  final: number;
  /** The mean, in nats, over the positions that were predicted and are not pinned. */
  entropy: number;
  reduction: CanvasReduction;
  /** Only a uniform model has it. */
  conditioning?: Conditioning;
  /** When the step's forward pass began, when it was over, and when the step was. */
  startedAt: number;
  predictedAt: number;
  endedAt: number;
}

export type CanvasEvent =
  | ({ type: 'started' } & Reuse)
  | { type: 'reading'; completed: number; total: number }
  | StepEvent
  | { type: 'end' };

/** The fewest steps in which a block can be revealed. A shifted block needs one for its first token alone. */
export function fewestSteps({ family, shift }: Pick<Traits, 'family' | 'shift'>): number {
  return family === 'block' && shift ? 2 : 1;
}

/** DiffusionGemma was trained on whole canvases. This is the shortest that mlx-vlm gives it. */
const SHORTEST_CANVAS = 64;
/** Each new length takes a new graph, and a product has no use for a part of a tile. */
const CANVAS_GRANULE = 32;

/** The length of a uniform model's canvas that has room for `needed` positions, if `longest` does. */
export function canvasLengthFor(needed: number, longest: number): number {
  return Math.min(longest, Math.max(SHORTEST_CANVAS, Math.ceil(needed / CANVAS_GRANULE) * CANVAS_GRANULE));
}

/** In a template, a position for the model to fill. */
export const GAP = -1;

/** A cell, as a token. */
export interface Place {
  token: number;
  state: Exclude<Cell['state'], 'unused'>;
  confidence: number;
}

/** What is known of each position of a reply. */
export class Canvas {
  readonly places: Place[];
  readonly #prompt: Spans<Int32Array>;
  readonly #endTokens: readonly number[];
  readonly #lastPin: number;

  constructor({ prompt, template, endTokens }: Pick<CanvasJob, 'prompt' | 'template' | 'endTokens'>) {
    this.places = Array.from(template, (token) =>
      token === GAP ? { token, state: 'masked', confidence: 0 } : { token, state: 'pinned', confidence: 1 },
    );
    this.#prompt = prompt;
    this.#endTokens = endTokens;
    this.#lastPin = template.findLastIndex((token) => token !== GAP);
  }

  /** Where a settled end token ends the reply, if one does. */
  get end(): number | null {
    const index = this.places.findIndex(
      ({ token, state }, at) => state === 'settled' && this.endsReply(at, token),
    );
    return index < 0 ? null : index;
  }

  /** Before pinned text, an end token only leaves its gap shorter. */
  endsReply(index: number, token: number): boolean {
    return index > this.#lastPin && this.#endTokens.includes(token);
  }

  /** A position past the canvas is the model's own business, and is not kept. */
  set(index: number, place: Place): void {
    if (index < this.places.length && !this.isPinned(index)) this.places[index] = place;
  }

  isPinned(index: number): boolean {
    return this.places[index]?.state === 'pinned';
  }

  /** The positions of a block that are neither settled nor pinned. */
  open({ start, end }: Block): number[] {
    const first = Math.max(start, 0);
    return this.places.slice(first, end).flatMap((place, offset) => (isOpen(place) ? [first + offset] : []));
  }

  /** The prompt, and the canvas up to `end` with `mask` at its open positions. A negative `end` cuts the prompt. */
  sequence(end: number, mask = GAP): Spans<Int32Array> {
    const prompt = this.#prompt.tokens;
    const tokens = new Int32Array(prompt.length + end);
    tokens.set(prompt.subarray(0, tokens.length));
    this.places.slice(0, Math.max(end, 0)).forEach((place, index) => {
      tokens[prompt.length + index] = isOpen(place) ? mask : place.token;
    });
    return { tokens, media: mediaWithin(this.#prompt, tokens.length) };
  }
}

function isOpen({ state }: Place): boolean {
  return state === 'masked' || state === 'draft';
}
