import type { ContextOptions, NativeContext } from '../../../addon/llama.ts';
import { inSameScope } from '../../../jobs/queue.ts';
import { cellsOf, mediaWithin, sharedCells, withoutMedia, type Spans } from '../../../jobs/spans.ts';
import { Sequence } from '../../kv-cache/sequence.ts';
import type { DraftRequest, DraftText } from '../drafter.ts';
import type { Drafting, DraftNetwork } from './model-drafter.ts';

/** A wrong draft is only ever rejected, so a sample of the vocabulary is enough to catch the wrong model. */
const TOKENS_COMPARED = 2000;
const WORTH_SHARING = 16;

/** A small model with the target's vocabulary. Its sequences mirror the target's, but for media, which it cannot read. */
export class DraftModel implements DraftNetwork {
  readonly name = 'draft';
  readonly manner = 'by the draft model';
  readonly context: NativeContext;
  readonly #batchSize: number;
  readonly #sequences: readonly Sequence[];

  /** `context` has the same `limits` as `target`. Throws unless it can draft for `target`. */
  constructor(context: NativeContext, target: NativeContext, limits: ContextOptions) {
    if (!haveSameTokens(context, target))
      throw new Error('it has another vocabulary. Choose a smaller model of the same family');
    this.context = context;
    this.#batchSize = limits.batchSize;
    this.#sequences = Array.from({ length: limits.sequences }, (_, id) => new Sequence(context, id));
  }

  backlog(whole: DraftText, target: Drafting['target']): number {
    const text = textOf(whole);
    const sequence = this.#mirrorOf(target);
    this.#reusePrefix(sequence, text);
    return text.tokens.length - sequence.length;
  }

  /** The model prefills one batch a call, and drafts nothing until it has caught up. */
  propose({ text: whole, target, request, draw }: Drafting): boolean {
    const text = textOf(whole);
    const sequence = this.#mirrorOf(target);
    const { prompt } = request.job;
    const turnBoundary = prompt.turnBoundary - cellsOf(mediaWithin(prompt, prompt.turnBoundary));
    const takesCheckpoint = this.context.needsCheckpoints && sequence.length < turnBoundary;
    const stop = takesCheckpoint ? Math.min(turnBoundary, text.tokens.length - 1) : Infinity;
    const end = Math.min(
      sequence.length + this.#batchSize,
      text.tokens.length,
      Math.max(stop, sequence.length + 1),
    );
    const hasCaughtUp = end === text.tokens.length;
    if (!this.#extend(sequence, text.tokens.slice(sequence.length, end), Number(hasCaughtUp), request))
      return false;
    if (end === stop) sequence.checkpoint();
    if (!hasCaughtUp) return true;

    let token = draw();
    // A recurrent state takes back only tokens of one pass, and a draft has a pass for each.
    if (token !== undefined && this.context.lockstep !== 'none') sequence.bookmark();
    for (; token !== undefined; token = draw())
      if (!this.#extend(sequence, [token], 1, request)) return false;
    return true;
  }

  forget(owners: readonly string[]): void {
    for (const sequence of this.#sequences) {
      if (owners.some((owner) => owner === sequence.provenance.owner)) sequence.clear();
    }
  }

  #mirrorOf({ id, provenance }: Drafting['target']): Sequence {
    const sequence = this.#sequences[id];
    if (!sequence) throw new Error('it has fewer sequences than the model');
    if (!inSameScope(sequence.provenance, provenance)) sequence.clear();
    sequence.provenance = provenance;
    return sequence;
  }

  /** Requests may fit the target's context only because they share a prefix, so they must share it here too. */
  #reusePrefix(sequence: Sequence, text: Spans): void {
    let { shared, reach } = sequence.overlap(text);
    for (const other of text.tokens.length - shared > WORTH_SHARING ? this.#sequences : []) {
      const offer = other.overlap(text);
      if (offer.reach < reach + WORTH_SHARING || !inSameScope(other.provenance, sequence.provenance))
        continue;
      sequence.copy(other);
      ({ shared, reach } = offer);
    }
    sequence.rewindTo(shared);
  }

  /** False if there is no room, even after dropping what no request under way can use. */
  #extend(sequence: Sequence, pending: number[], outputs: number, { pool }: DraftRequest): boolean {
    const tokens = Int32Array.from(pending);
    const runs = [{ sequence: sequence.id, position: sequence.length, tokens, outputs }];
    if (!this.context.tryDecode(runs)) {
      for (const other of this.#sequences) {
        if (other !== sequence) other.rewindTo(sharedCells(other, textOf(pool.inUse(other.id))));
      }
      if (!this.context.tryDecode(runs)) return false;
    }
    sequence.append(tokens);
    return true;
  }
}

function textOf(spans: Spans<readonly number[]>): Spans<readonly number[]> {
  return { tokens: withoutMedia(spans), media: [] };
}

function haveSameTokens(draft: NativeContext, target: NativeContext): boolean {
  const size = Math.min(draft.vocabularySize, target.vocabularySize);
  const stride = Math.ceil(size / TOKENS_COMPARED);
  const differing = Array.from({ length: Math.floor(size / stride) }, (_, index) => index * stride).filter(
    (token) => Buffer.compare(draft.piece(token, false), target.piece(token, false)) !== 0,
  );
  return differing.length * stride <= size / 100;
}
