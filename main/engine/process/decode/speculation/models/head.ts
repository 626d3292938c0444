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
  /** Why the head forgot a sequence. That must not end a reply, so it is told at the sequence's next draft. */
  readonly #losses = new Map<number, { error: unknown } | 'no room'>();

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
    const { width, outputsOnly } = this.#graph;
    let states: Float32Array | undefined;
    let end = 0;
    for (const { sequence, position, tokens, outputs } of runs) {
      const count = outputsOnly ? outputs : tokens.length;
      end += count * width;
      this.#guard(sequence, () => {
        const fresh = (states ??= this.#target.states()).subarray(end - count * width, end);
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
      });
    }
  }

  truncate(sequence: number, length: number): void {
    const lag = this.#lags.get(sequence);
    if (length === 0) this.#losses.delete(sequence);
    if (!lag || length === 0) this.#restart(sequence);
    else if (length > lag.start) this.#lags.set(sequence, this.#slice(lag, 0, length - lag.start));
    else this.#resumeAt(sequence, length);
  }

  /** The backlog is read first, or each sequence would read it into cells of its own. */
  share(source: number, target: number): void {
    const lag = this.#lags.get(source);
    if (!lag) return;
    this.#guard(source, () => {
      this.#catchUp(lag);
      this.context.share(source, target);
      this.#lags.set(target, { ...lag, sequence: target });
    });
  }

  save(sequence: number, mostBytes: number): Uint8Array<ArrayBuffer> | undefined {
    const lag = this.#lags.get(sequence);
    if (!lag || !this.#graph.hasCache) return undefined;
    return this.#guard(sequence, () => {
      this.#catchUp(lag);
      return this.context.save(sequence, mostBytes) ?? undefined;
    });
  }

  load(sequence: number, length: number, state: Uint8Array): void {
    if (this.context.load(sequence, state)) this.#resumeAt(sequence, length);
    else this.#restart(sequence);
  }

  backlog(_text: DraftText, { id }: Drafting['target']): number {
    return this.#lags.get(id)?.tokens.length ?? 0;
  }

  propose({ text, target, length, request, draw }: Drafting): boolean {
    const loss = this.#losses.get(target.id);
    this.#losses.delete(target.id);
    if (loss === 'no room') return false;
    if (loss) throw loss.error;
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
    this.#cut(target.id, end);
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
    if (!this.#graph.read(lag, count)) {
      this.context.truncate(lag.sequence, 0);
      this.#losses.set(lag.sequence, 'no room');
    }
    Object.assign(lag, this.#slice(lag, count));
  }

  #resumeAt(sequence: number, length: number): void {
    const { lookahead, width } = this.#graph;
    const start = length - lookahead;
    this.#cut(sequence, start);
    const [tokens, states] = [new Array<number>(lookahead).fill(0), new Float32Array(lookahead * width)];
    this.#lags.set(sequence, { sequence, start, tokens, states, isBlank: true });
  }

  /** Drops the cells of the states from `position` on, or else all: a cache with recurrent cells may refuse less. */
  #cut(sequence: number, position: number): void {
    if (!this.context.truncate(sequence, position + this.#graph.offset)) this.context.truncate(sequence, 0);
  }

  #guard<Result>(sequence: number, work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      this.#restart(sequence);
      this.#losses.set(sequence, { error });
      return undefined;
    }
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
