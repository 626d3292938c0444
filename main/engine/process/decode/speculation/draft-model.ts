import type { NativeSampler } from '../../../../sampler/types.ts';
import { now } from '../../../../support/clock.ts';
import { info } from '../../../../support/outcomes.ts';
import { createSampler } from '../../addon/addon.ts';
import type { ContextOptions, NativeContext } from '../../addon/llama.ts';
import { inSameScope } from '../../jobs/queue.ts';
import { batchEnd, commonPrefixLength, positionOf, sharedCells } from '../../jobs/spans.ts';
import { Sequence } from '../kv-cache/sequence.ts';
import { AcceptanceRate, smoothed, type Forecast } from './cost-model.ts';
import type { Drafter, DraftRequest, DraftSession, DraftText } from './drafter.ts';

/** Models of one family pad their vocabularies to different sizes. */
const MOST_PADDING = 512;
/** A wrong draft is only ever rejected, so a sample of the vocabulary is enough to catch the wrong model. */
const TOKENS_COMPARED = 2000;
const WORTH_SHARING = 16;
/** A draft model that is not being chosen is tried again after this many steps, then twice as many, and so on. */
const FIRST_RETRY = 32;
/** The chance that such a retry forecasts. A model that would not pay even at this chance is left alone. */
const HOPEFUL_CHANCE = 0.9;

const NO_ROOM = info(
  'speculation.draft.crowded-out',
  'Guessing by the draft model waits for room in its context',
);

/** A small model with the target's vocabulary. Its sequences mirror the target's. */
export class DraftModel implements Drafter {
  readonly name = 'draft';
  readonly manner = 'by the draft model';
  readonly context: NativeContext;
  readonly batchSize: number;
  readonly sequences: readonly Sequence[];
  /** What drafting one token takes. */
  tokenMs: number | undefined;

  /** `context` has the same `limits` as `target`. Throws unless it can draft for `target`. */
  constructor(context: NativeContext, target: NativeContext, limits: ContextOptions) {
    checkCompatible(context, target);
    this.context = context;
    this.batchSize = limits.batchSize;
    this.sequences = Array.from({ length: limits.sequences }, (_, id) => new Sequence(context, id));
  }

  open(request: DraftRequest): DraftSession {
    return new DraftModelSession(this, request);
  }
}

class DraftModelSession implements DraftSession {
  readonly #model: DraftModel;
  readonly #request: DraftRequest;
  readonly #acceptance = new AcceptanceRate(0.7);
  #sampler: NativeSampler | undefined;
  /** The reply as the sampler has seen it, the last draft included. */
  #seen: number[] = [];
  #retryInterval = FIRST_RETRY;
  #stepsUnused = 0;

  constructor(model: DraftModel, request: DraftRequest) {
    this.#model = model;
    this.#request = request;
  }

  /** Only a verified draft tells how good the model is, so an unused model turns hopeful now and then. */
  forecast(): Forecast {
    const floor = ++this.#stepsUnused >= this.#retryInterval ? HOPEFUL_CHANCE : 0;
    const chance = Math.max(floor, this.#acceptance.chance);
    return { chance: () => chance, tokenMs: this.#model.tokenMs ?? 0 };
  }

  /** The draft model prefills one batch a call, and drafts nothing until it has caught up. */
  draft(
    text: DraftText,
    length: number,
    target: Pick<Sequence, 'id' | 'provenance'>,
  ): Int32Array | undefined {
    const sequence = this.#model.sequences[target.id];
    if (!sequence) return undefined;
    if (!inSameScope(sequence.provenance, target.provenance)) sequence.clear();
    sequence.provenance = target.provenance;
    this.#reusePrefix(sequence, text);
    const end = batchEnd(text, sequence.length, this.#model.batchSize);
    const pending = Int32Array.from(text.tokens.slice(sequence.length, end));
    if (end < text.tokens.length) {
      this.#extend(sequence, pending, 0);
      return undefined;
    }
    const draft = this.#generate(sequence, pending, this.#catchUpSampler(text), length);
    if (draft.length === 0) return undefined;
    this.#seen.push(...draft);
    if (this.#stepsUnused >= this.#retryInterval) this.#retryInterval *= 2;
    this.#stepsUnused = 0;
    return draft.every((token) => token < this.#request.job.sampler.vocabularySize)
      ? Int32Array.from(draft)
      : undefined;
  }

  accept(drafted: number, accepted: number): void {
    for (let index = 0; index < Math.min(drafted, accepted + 1); index++)
      this.#acceptance.record(index < accepted);
  }

  close(): void {
    this.#sampler?.close();
  }

  /** Requests may fit the target's context only because they share a prefix, so they must share it here too. */
  #reusePrefix(sequence: Sequence, text: DraftText): void {
    let { shared, reach } = sequence.overlap(text);
    for (const other of text.tokens.length - reach > WORTH_SHARING ? this.#model.sequences : []) {
      const offer = other.overlap(text);
      if (offer.reach < reach + WORTH_SHARING || !inSameScope(other.provenance, sequence.provenance))
        continue;
      sequence.copy(other);
      ({ shared, reach } = offer);
    }
    sequence.rewindTo(shared);
  }

  /**
   * The sampler has the same settings, seed and history as the target's, and so the same noise: where the two models
   * nearly agree they draw the same token, at any temperature.
   */
  #catchUpSampler({ tokens, generated }: DraftText): NativeSampler {
    if (!this.#sampler) {
      const { sampler: config, prompt } = this.#request.job;
      const { vocabularySize } = this.#model.context;
      const biases = config.biases.filter(({ token }) => token < vocabularySize);
      const settings = { ...config.settings, top_logprobs: 0 };
      const own = { ...config, settings, vocabularySize, biases, check: false, trace: false };
      this.#sampler = createSampler(own, prompt.tokens);
    }
    const reply = tokens.slice(tokens.length - generated);
    const kept = commonPrefixLength(this.#seen, reply);
    this.#sampler.rewind(kept);
    for (const token of reply.slice(kept)) this.#sampler.push(token);
    this.#seen = reply;
    return this.#sampler;
  }

  /** Draws up to `length` tokens, fewer if the context runs out of room. */
  #generate(sequence: Sequence, pending: Int32Array, sampler: NativeSampler, length: number): number[] {
    const draft: number[] = [];
    while (draft.length < length) {
      const started = now();
      if (!this.#extend(sequence, pending, 1)) break;
      const draw = this.#model.context.draw([{ sampler, row: 0 }])[0]?.[0];
      if (!draw || draw.error !== undefined) throw new Error('it could choose no token');
      if (pending.length <= 2) this.#model.tokenMs = smoothed(this.#model.tokenMs, now() - started);
      draft.push(draw.token);
      pending = Int32Array.of(draw.token);
    }
    return draft;
  }

  /** False if there is no room, even after dropping what no request under way can use. */
  #extend(sequence: Sequence, tokens: Int32Array, outputs: number): boolean {
    const { context, sequences } = this.#model;
    const runs = [
      { sequence: sequence.id, position: positionOf(sequence, sequence.length), tokens, outputs },
    ];
    if (!context.tryDecode(runs)) {
      for (const other of sequences) {
        if (other !== sequence) other.rewindTo(sharedCells(other, this.#request.pool.inUse(other.id)));
      }
      if (!context.tryDecode(runs)) {
        this.#request.reportOnce(NO_ROOM);
        return false;
      }
    }
    sequence.append(tokens);
    return true;
  }
}

function checkCompatible(draft: NativeContext, target: NativeContext): void {
  if (draft.lockstep !== 'none' || target.lockstep !== 'none') {
    const which = target.lockstep === 'none' ? 'its draft model' : 'it';
    throw new Error(
      `${which} has a recurrent state, which cannot take back a wrong guess. Use no draft model`,
    );
  }
  const size = Math.min(draft.vocabularySize, target.vocabularySize);
  const stride = Math.ceil(size / TOKENS_COMPARED);
  const differing = Array.from({ length: Math.floor(size / stride) }, (_, index) => index * stride).filter(
    (token) => Buffer.compare(draft.piece(token, false), target.piece(token, false)) !== 0,
  );
  const padding = Math.abs(draft.vocabularySize - target.vocabularySize);
  if (padding > MOST_PADDING || differing.length * stride > size / 100) {
    throw new Error('its draft model has another vocabulary. Choose a smaller model of the same family');
  }
}
