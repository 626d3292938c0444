import { info } from '../../../../../support/outcomes.ts';
import type { NativeContext, Run } from '../../../addon/llama.ts';
import type { Follower } from '../../kv-cache/sequence.ts';
import type { DraftText } from '../drafter.ts';
import type { Backlog, HeadGraph } from './head-graphs.ts';
import type { Drafting, DraftNetwork } from './model-drafter.ts';
import { Shortlist } from './shortlist.ts';

/** A head that is not drafting reads the target's states once this many wait, since one pass costs less than many. */
const LONGEST_BACKLOG = 32;

/** What a head has still to read of one sequence. Its KV cache covers every position before `start`. */
interface Lag extends Backlog {
  /** Whether the last state is a stand-in, because the target went back to a state that was not kept. */
  isBlank: boolean;
}

/**
 * A drafter that reads the target's hidden states. Only the target's passes make those, so the head follows every
 * pass, and its KV cache is cut, shared and stored along with the target's.
 */
export class Head implements DraftNetwork, Follower {
  readonly name: string;
  readonly manner: string;
  readonly context: NativeContext;
  readonly block: number | undefined;
  readonly #graph: HeadGraph;
  readonly #target: NativeContext;
  readonly #shortlist: Shortlist;
  readonly #lags = new Map<number, Lag>();
  /** A failure while following must not end the replies of that pass, so it is thrown at the next draft. */
  #failure: { error: unknown } | undefined;

  constructor(graph: HeadGraph, target: NativeContext) {
    this.name = graph.name;
    this.manner = graph.manner;
    this.context = graph.context;
    this.block = graph.block;
    this.#graph = graph;
    this.#target = target;
    this.#shortlist = new Shortlist(this.context.vocabularySize);
  }

  /** Earlier states are read only now, so that a prompt's first token does not wait for the head. */
  follow(runs: readonly Run[]): void {
    try {
      const { width, outputsOnly } = this.#graph;
      const states = this.#target.states();
      let row = 0;
      for (const { sequence, position, tokens, outputs } of runs) {
        const count = outputsOnly ? outputs : tokens.length;
        const fresh = states.subarray(row * width, (row += count) * width);
        const start = position + tokens.length - count;
        const known = this.#lags.get(sequence);
        const continues = known !== undefined && known.start + known.tokens.length === start;
        if (!continues) this.#restart(sequence);
        else if (known.tokens.length >= LONGEST_BACKLOG) this.#catchUp(known);
        const lag = continues ? known : { sequence, start, tokens: [], states: new Float32Array() };
        this.#lags.set(sequence, {
          ...lag,
          tokens: [...lag.tokens, ...tokens.subarray(tokens.length - count)],
          states: joined(lag.states, fresh),
          isBlank: false,
        });
      }
    } catch (error) {
      this.#failure = { error };
      for (const { sequence } of runs) this.#restart(sequence);
    }
  }

  truncate(sequence: number, length: number): void {
    const lag = this.#lags.get(sequence);
    if (!lag || length === 0) this.#restart(sequence);
    else if (length > lag.start) this.#lags.set(sequence, this.#slice(lag, 0, length - lag.start));
    else this.#resumeAt(sequence, length);
  }

  share(source: number, target: number): void {
    const lag = this.#lags.get(source);
    if (!lag) return;
    this.context.share(source, target);
    this.#lags.set(target, { ...lag, sequence: target });
  }

  save(sequence: number, mostBytes: number): Uint8Array<ArrayBuffer> | undefined {
    const lag = this.#lags.get(sequence);
    if (!lag || !this.#graph.hasCache) return undefined;
    this.#catchUp(lag);
    return this.context.save(sequence, mostBytes) ?? undefined;
  }

  load(sequence: number, length: number, state: Uint8Array): void {
    if (this.context.load(sequence, state)) this.#resumeAt(sequence, length);
    else this.#restart(sequence);
  }

  backlog(_text: DraftText, { id }: Drafting['target']): number {
    return this.#lags.get(id)?.tokens.length ?? 0;
  }

  propose({ text, target, length, request, draw }: Drafting): boolean {
    const failure = this.#failure;
    this.#failure = undefined;
    if (failure) throw failure.error;
    const lag = this.#lags.get(target.id);
    const token = text.tokens.at(-1);
    if (!lag?.tokens.length || lag.isBlank || token === undefined) return true;

    const { context } = this;
    context.cutVocabulary(this.#shortlist.sizeFor(text));
    if (lag.tokens.length >= LONGEST_BACKLOG) this.#catchUp(lag);
    const end = lag.start + lag.tokens.length;
    if (!this.#graph.draft(lag, token, length, draw)) {
      this.#restart(target.id);
      return false;
    }
    // The cache keeps what rests on the target's own states, and drops what rests on guesses.
    context.truncate(target.id, end + this.#graph.offset);
    this.#lags.set(target.id, this.#slice(lag, lag.tokens.length));
    if (context.scoredTokens < context.vocabularySize) {
      const message = `Guessing ${this.manner} scores only the commonest tokens, which is faster`;
      request.reportOnce(info(`speculation.${this.name}.shortlist`, message));
    }
    return true;
  }

  /** Reads every state whose next token is known, or not needed. Without room, the head forgets. */
  #catchUp(lag: Lag): void {
    const count = lag.tokens.length - this.#graph.lookahead;
    if (count <= 0) return;
    if (!this.#graph.read(lag, count)) this.context.truncate(lag.sequence, 0);
    Object.assign(lag, this.#slice(lag, count));
  }

  #resumeAt(sequence: number, length: number): void {
    const { lookahead, offset, width } = this.#graph;
    const start = length - lookahead;
    this.context.truncate(sequence, start + offset);
    const [tokens, states] = [new Array<number>(lookahead).fill(0), new Float32Array(lookahead * width)];
    this.#lags.set(sequence, { sequence, start, tokens, states, isBlank: true });
  }

  #restart(sequence: number): void {
    this.#lags.delete(sequence);
    this.context.truncate(sequence, 0);
  }

  #slice(lag: Lag, from: number, to = lag.tokens.length): Lag {
    const { width } = this.#graph;
    const states = lag.states.subarray(from * width, to * width);
    return { ...lag, start: lag.start + from, tokens: lag.tokens.slice(from, to), states };
  }
}

function joined(first: Float32Array, second: Float32Array): Float32Array {
  if (first.length === 0) return second;
  const whole = new Float32Array(first.length + second.length);
  whole.set(first);
  whole.set(second, first.length);
  return whole;
}
