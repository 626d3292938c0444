import type { Cell } from '../../../../../contract/canvas.ts';
import type { Block, CanvasJob } from './messages.ts';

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
  readonly #prompt: Int32Array;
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

  /** Where a settled end token ends the reply, if one does. Before pinned text it only leaves its gap shorter. */
  get end(): number | null {
    const index = this.places.findIndex(
      ({ token, state }, at) => at > this.#lastPin && state === 'settled' && this.#endTokens.includes(token),
    );
    return index < 0 ? null : index;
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
  sequence(end: number, mask = GAP): Int32Array {
    const tokens = new Int32Array(this.#prompt.length + end);
    tokens.set(this.#prompt.subarray(0, tokens.length));
    this.places.slice(0, Math.max(end, 0)).forEach((place, index) => {
      tokens[this.#prompt.length + index] = isOpen(place) ? mask : place.token;
    });
    return tokens;
  }
}

function isOpen({ state }: Place): boolean {
  return state === 'masked' || state === 'draft';
}
