import { messageOf } from '../../../../support/errors.ts';
import { info, warning } from '../../../../support/outcomes.ts';
import type { Slot } from '../batching/slot.ts';
import { DraftSampler, type Drafter } from './drafter.ts';
import { Odds, worthGuessing, type Quote } from './economy.ts';
import { Lookup } from './lookup.ts';

const SOURCES = { lookup: 'by looking back in the text', draft: 'by the draft model' };
type Source = keyof typeof SOURCES;

/** A draft model that has stopped paying is tried again after this many steps, then twice as many, and so on. */
const FIRST_RETRY = 32;
/** Unless it would not pay even if it were right this often. */
const HOPEFUL_CHANCE = 0.9;

const NO_ROOM = info(
  'speculation.draft.crowded-out',
  'Guessing by the draft model waits for room in its context',
);

/** One request's guesses. They decide how many tokens a step yields, and never which. */
export class Guesser {
  readonly #slot: Slot;
  readonly #lookup: Lookup | undefined;
  readonly #draftOdds = new Odds(0.7);
  #drafter: Drafter | undefined;
  #draftSampler: DraftSampler | undefined;
  #source: Source = 'lookup';
  #retryInterval = FIRST_RETRY;
  #pausedFor = 0;

  constructor(slot: Slot, lookup: boolean, drafter: Drafter | undefined) {
    this.#slot = slot;
    this.#lookup = lookup ? new Lookup() : undefined;
    this.#drafter = drafter;
  }

  /** The guesses that are worth their price, if any are. */
  guess(quote: Quote, most: number): Int32Array | undefined {
    const found = this.#lookup?.guess(this.#slot.writer.tokens, quote.price, most, quote.fee);
    this.#source = found ? 'lookup' : 'draft';
    if (found) return found;
    if (this.#lookup?.matched) this.#reportPause('lookup');
    try {
      return this.#drafter && this.#draft(this.#drafter, quote, most);
    } catch (error) {
      this.#drafter = undefined;
      const message = `The draft model failed, so this reply goes on without it: ${messageOf(error)}`;
      this.#slot.report(warning('speculation.draft.failed', message));
      return undefined;
    }
  }

  /** The first `accepted` of the last guesses were what the model drew. */
  score(guessed: number, accepted: number): void {
    const source = this.#source;
    const report = (name: string, message: string, count: number): void => {
      if (count > 0) this.#slot.report({ ...info(`speculation.${source}.${name}`, message), count });
    };
    report('guessed', `Tokens guessed ${SOURCES[source]}`, guessed);
    report('accepted', `Tokens guessed ${SOURCES[source]} that the model then chose too`, accepted);
    if (source !== 'draft') return;
    for (let index = 0; index < Math.min(guessed, accepted + 1); index++)
      this.#draftOdds.record(index < accepted);
  }

  close(): void {
    this.#draftSampler?.close();
  }

  #draft(drafter: Drafter, quote: Quote, most: number): Int32Array | undefined {
    const { sequence, writer, job } = this.#slot;
    const price = quote.price + (drafter.tokenMs ?? 0) / quote.tokenMs;
    let count = worthGuessing(() => this.#draftOdds.chance, price, most, quote.fee);
    const retrying = count === 0 && ++this.#pausedFor >= this.#retryInterval;
    if (retrying) count = worthGuessing(() => HOPEFUL_CHANCE, price, most, quote.fee);
    if (count === 0 || !sequence) {
      this.#reportPause('draft');
      return undefined;
    }
    this.#draftSampler ??= new DraftSampler(drafter, job);
    const guesses = this.#draftSampler.guess(sequence, writer.tokens, writer.written, count);
    if (!guesses) this.#slot.reportOnce(NO_ROOM);
    if (!guesses?.length) return undefined;
    if (retrying) this.#retryInterval *= 2;
    this.#pausedFor = 0;
    return guesses.every((token) => token < job.sampler.vocabularySize)
      ? Int32Array.from(guesses)
      : undefined;
  }

  #reportPause(source: Source): void {
    const message = `Guessing ${SOURCES[source]} is off while it would cost more time than it saves`;
    this.#slot.reportOnce(info(`speculation.${source}.paused`, message));
  }
}
