// How llama.cpp's graph for each kind of head takes the target's hidden states, and how a draft comes out of it.
import { NO_TOKEN, type NativeContext } from '../../../addon/llama.ts';
import { ENCODER_ROWS, type BlockTraits } from '../../../jobs/setup.ts';
import type { Drafting } from './model-drafter.ts';

/** The target's hidden states at consecutive positions of one sequence, and the token at each. */
export interface Backlog {
  sequence: number;
  start: number;
  tokens: number[];
  states: Float32Array;
}

export abstract class HeadGraph {
  abstract readonly name: string;
  abstract readonly manner: string;
  /** In the head's cache, the cell for the target's state at a position lies this much further on. */
  abstract readonly offset: number;
  readonly hasCache: boolean = true;
  /** How many tokens after a state go into its cell. */
  readonly lookahead: 0 | 1 = 1;
  /** Whether the target gives states only for tokens that have logits. */
  readonly outputsOnly: boolean = false;
  readonly block: number | undefined;
  readonly context: NativeContext;
  /** Of one of the target's rows. */
  readonly width: number;
  readonly #batchSize: number;

  constructor(context: NativeContext, width: number, batchSize: number, block?: number) {
    this.context = context;
    this.width = width;
    this.block = block;
    this.#batchSize = batchSize;
  }

  /** Puts the first `count` states into the cache. False if there is no room. */
  read(backlog: Backlog, count: number): boolean {
    for (let from = 0; from < count; from += this.#batchSize) {
      const to = Math.min(count, from + this.#batchSize);
      const { tokens, rows } = this.inputs(backlog, from, to);
      if (!this.pass(backlog.sequence, backlog.start + from + this.offset, tokens, 0, rows)) return false;
    }
    return true;
  }

  /** Reads the whole backlog, after which the target drew `token`, and drafts. False if there is no room. */
  abstract draft(backlog: Backlog, token: number, length: number, draw: Drafting['draw']): boolean;

  /** What makes the cells of some states: by default each state, with the token that followed it. */
  protected inputs(
    { tokens, states }: Backlog,
    from: number,
    to: number,
  ): { tokens: number[]; rows: Float32Array } {
    return {
      tokens: tokens.slice(from + 1, to + 1),
      rows: states.subarray(from * this.width, to * this.width),
    };
  }

  protected pass(
    sequence: number,
    position: number,
    tokens: number[],
    outputs: number,
    embeddings?: Float32Array,
  ): boolean {
    return this.context.tryDecode([
      { sequence, position, tokens: Int32Array.from(tokens), outputs, embeddings },
    ]);
  }

  /** After a first pass, drafts token by token, each with the state that the head itself gave for the one before. */
  protected chain(
    sequence: number,
    position: number,
    stride: number,
    rowWidth: number,
    draw: Drafting['draw'],
  ): boolean {
    for (let token = draw(); token !== undefined; token = draw(), position += stride) {
      if (!this.pass(sequence, position, [token], 1, this.context.states().subarray(-rowWidth))) return false;
    }
    return true;
  }
}

/** Multi-token prediction: one more layer, which takes a final state and the next token to predict the token after. */
export class Mtp extends HeadGraph {
  readonly name = 'mtp';
  readonly manner = "by the model's prediction head";
  readonly offset = 1;

  /** The pass that drafts the first token also reads the backlog. */
  draft(
    { sequence, start, tokens, states }: Backlog,
    token: number,
    _: number,
    draw: Drafting['draw'],
  ): boolean {
    return (
      this.pass(sequence, start + 1, [...tokens.slice(1), token], 1, states) &&
      this.chain(sequence, start + tokens.length + 1, 1, this.width, draw)
    );
  }
}

/** Gemma 4's assistant attends to the target's own KV cache, from the position of the last token drawn. */
export class Assistant extends HeadGraph {
  readonly name = 'assistant';
  readonly manner = "by the model's assistant";
  readonly offset = 0;
  override readonly hasCache = false;
  override readonly outputsOnly = true;

  override read(): boolean {
    return true;
  }

  draft(
    { sequence, start, tokens, states }: Backlog,
    token: number,
    _: number,
    draw: Drafting['draw'],
  ): boolean {
    const position = start + tokens.length;
    return (
      this.pass(sequence, position, [token], 1, states.subarray(-this.width)) &&
      this.chain(sequence, position, 0, this.width, draw)
    );
  }
}

/** EAGLE-3 is like MTP, but an encoder first fuses the inputs of three layers into one row. */
export class Eagle3 extends HeadGraph {
  readonly name = 'eagle3';
  readonly manner = 'by the EAGLE-3 drafter';
  readonly offset = 0;

  constructor(context: NativeContext, width: number) {
    super(context, width, ENCODER_ROWS);
  }

  /** Its graph has logits for every token of a pass, so the backlog is read in a pass without any. */
  draft(backlog: Backlog, token: number, _: number, draw: Drafting['draw']): boolean {
    const { sequence, start } = backlog;
    const last = backlog.tokens.length - 1;
    const { tokens, rows } = this.inputs(backlog, 0, last + 1);
    const rowWidth = rows.length / (last + 1);
    return (
      (last === 0 || this.pass(sequence, start, tokens, 0, rows.subarray(0, -rowWidth))) &&
      this.pass(sequence, start + last, [token], 1, rows.subarray(-rowWidth)) &&
      this.chain(sequence, start + last + 1, 1, rowWidth, draw)
    );
  }

  protected override inputs(
    backlog: Backlog,
    from: number,
    to: number,
  ): { tokens: number[]; rows: Float32Array } {
    const { tokens, rows } = super.inputs(backlog, from, to);
    this.context.encode(rows, to - from);
    return { tokens, rows: this.context.states() };
  }
}

/** DFlash projects the target's states straight into its cache, and denoises a block of masks in one pass. */
export class DFlash extends HeadGraph {
  readonly name = 'dflash';
  readonly manner = 'by the DFlash drafter';
  readonly offset = 0;
  override readonly lookahead = 0;
  readonly #maskToken: number;

  constructor(context: NativeContext, width: number, batchSize: number, { size, maskToken }: BlockTraits) {
    super(context, width, batchSize, size - 1);
    this.#maskToken = maskToken;
  }

  draft(backlog: Backlog, token: number, length: number, draw: Drafting['draw']): boolean {
    const { sequence, start, tokens } = backlog;
    const block = [token, ...new Array<number>(length).fill(this.#maskToken)];
    if (
      !this.read(backlog, tokens.length) ||
      !this.pass(sequence, start + tokens.length, block, block.length)
    )
      return false;
    for (let row = 1; draw(row) !== undefined; row++);
    return true;
  }

  protected override inputs(
    backlog: Backlog,
    from: number,
    to: number,
  ): { tokens: number[]; rows: Float32Array } {
    return { ...super.inputs(backlog, from, to), tokens: new Array<number>(to - from).fill(NO_TOKEN) };
  }
}
