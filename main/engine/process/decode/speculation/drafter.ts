import { createSampler } from '../../../../sampler/sampler.ts';
import type { NativeSampler } from '../../../../sampler/types.ts';
import { now } from '../../../../support/clock.ts';
import type { ContextOptions, NativeContext } from '../../addon/runtime.ts';
import { inSameScope } from '../../jobs/queue.ts';
import type { Job } from '../../jobs/reply-job.ts';
import { commonPrefixLength, sharedCells } from '../../jobs/spans.ts';
import type { SequencePool } from '../batching/sequence-pool.ts';
import { Sequence } from '../sequence.ts';
import { smoothed } from './economy.ts';

/** Models of one family pad their vocabularies to different sizes. */
const MOST_PADDING = 512;
/** A wrong guess is only ever refused, so a sample is enough to catch the wrong model. */
const TOKENS_COMPARED = 2000;
const WORTH_SHARING = 16;

/** Throws unless `draft` can guess for `target`. */
export function checkDraft(draft: NativeContext, target: NativeContext): void {
  if (draft.lockstep !== 'none' || target.lockstep !== 'none') {
    const which = target.lockstep === 'none' ? 'its draft model' : 'it';
    throw new Error(
      `${which} has a recurrent state, which cannot take back a wrong guess. Use no draft model`,
    );
  }
  const size = Math.min(draft.vocabularySize, target.vocabularySize);
  const stride = Math.ceil(size / TOKENS_COMPARED);
  const differs = (token: number): boolean =>
    Buffer.compare(draft.piece(token, false), target.piece(token, false)) !== 0;
  const differing = Array.from({ length: Math.floor(size / stride) }, (_, index) => index * stride).filter(
    differs,
  );
  if (
    Math.abs(draft.vocabularySize - target.vocabularySize) > MOST_PADDING ||
    differing.length * stride > size / 100
  ) {
    throw new Error('its draft model has another vocabulary. Choose a smaller model of the same family');
  }
}

/** A small model's context. Its sequences mirror those of the model that it guesses for. */
export class Drafter {
  /** What one guess takes. */
  tokenMs: number | undefined;
  readonly context: NativeContext;
  readonly #batchSize: number;
  readonly #pool: SequencePool;
  readonly #sequences: Sequence[];

  constructor(context: NativeContext, limits: ContextOptions, pool: SequencePool) {
    this.context = context;
    this.#batchSize = limits.batchSize;
    this.#pool = pool;
    this.#sequences = Array.from({ length: limits.sequences }, (_, id) => new Sequence(context, id));
  }

  /**
   * What the draft model would write next. Nothing while it catches up, which it does by one chunk a call, and
   * null if its context has no room.
   */
  continuation(
    { id, provenance }: Pick<Sequence, 'id' | 'provenance'>,
    tokens: readonly number[],
    sampler: NativeSampler,
    count: number,
  ): number[] | null {
    const sequence = this.#sequences[id];
    if (!sequence) return [];
    if (!inSameScope(sequence.provenance, provenance)) sequence.clear();
    sequence.provenance = provenance;
    this.#reuse(sequence, tokens);
    let unread = Int32Array.from(tokens.slice(sequence.length, sequence.length + this.#batchSize));
    if (sequence.length + unread.length < tokens.length) return this.#extend(sequence, unread, 0) ? [] : null;
    const guesses: number[] = [];
    while (guesses.length < count) {
      const started = now();
      if (!this.#extend(sequence, unread, 1)) return guesses.length > 0 ? guesses : null;
      const draw = this.context.draw([{ sampler, row: 0 }])[0]?.[0];
      if (!draw || draw.error !== undefined) throw new Error('it could choose no token');
      if (unread.length <= 2) this.tokenMs = smoothed(this.tokenMs, now() - started);
      guesses.push(draw.token);
      unread = Int32Array.of(draw.token);
    }
    return guesses;
  }

  /** Requests may fit the model's context only because they share a prefix, so they must share it here too. */
  #reuse(sequence: Sequence, tokens: readonly number[]): void {
    let { shared, reach } = sequence.overlap({ tokens, media: [] });
    for (const other of tokens.length - reach > WORTH_SHARING ? this.#sequences : []) {
      const offer = other.overlap({ tokens, media: [] });
      if (offer.reach < reach + WORTH_SHARING || !inSameScope(other.provenance, sequence.provenance))
        continue;
      sequence.copy(other);
      ({ shared, reach } = offer);
    }
    sequence.rewindTo(shared);
  }

  /** False if there is no room, even without all that no request under way has a use for. */
  #extend(sequence: Sequence, tokens: Int32Array, outputs: number): boolean {
    const runs = [{ sequence: sequence.id, position: sequence.length, tokens, outputs }];
    if (!this.context.tryDecode(runs)) {
      for (const other of this.#sequences) {
        if (other !== sequence) other.rewindTo(sharedCells(other, this.#pool.inUse(other.id)));
      }
      if (!this.context.tryDecode(runs)) return false;
    }
    sequence.append(tokens);
    return true;
  }
}

/**
 * One request's sampler for the draft model. It has the same settings, seed and history as the real one, and so
 * the same noise: where the two models nearly agree they draw the same token, at any temperature.
 */
export class DraftSampler {
  readonly #drafter: Drafter;
  readonly #sampler: NativeSampler;
  /** The reply as the sampler has seen it, its own guesses included. */
  #seen: number[] = [];

  constructor(drafter: Drafter, { sampler: config, prompt }: Job) {
    const { vocabularySize } = drafter.context;
    const biases = config.biases.filter(({ token }) => token < vocabularySize);
    const settings = { ...config.settings, top_logprobs: 0 };
    this.#drafter = drafter;
    this.#sampler = createSampler(
      { ...config, settings, vocabularySize, biases, check: false, trace: false },
      prompt.tokens,
    );
  }

  /** The last `written` of `tokens` are the reply. */
  guess(sequence: Sequence, tokens: readonly number[], written: number, count: number): number[] | null {
    const reply = tokens.slice(tokens.length - written);
    const kept = commonPrefixLength(this.#seen, reply);
    this.#sampler.rewind(kept);
    for (const token of reply.slice(kept)) this.#sampler.push(token);
    const guesses = this.#drafter.continuation(sequence, tokens, this.#sampler, count);
    this.#seen = reply.concat(guesses ?? []);
    return guesses;
  }

  close(): void {
    this.#sampler.close();
  }
}
