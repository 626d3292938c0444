import type { ContextOptions, NativeContext } from '../../addon/runtime.ts';
import { info } from '../../../../support/outcomes.ts';
import type { SequencePool } from '../batching/sequence-pool.ts';
import type { Part, Slot } from '../batching/slot.ts';
import { checkDraft, Drafter } from './drafter.ts';
import { Prices } from './economy.ts';
import { Guesser } from './guesser.ts';

export interface SpeculationOptions {
  lookup: boolean;
  /** A context of the draft model, with the same limits. */
  draft?: NativeContext;
  /** By default, steps are timed. */
  prices?: Pick<Prices, 'quote' | 'record'>;
}

interface Target {
  context: NativeContext;
  limits: ContextOptions;
  pool: SequencePool;
}

/** Adds guesses to the steps in which they pay. */
export class Speculator {
  readonly #lookup: boolean;
  readonly #drafter: Drafter | undefined;
  readonly #prices: Pick<Prices, 'quote' | 'record'>;
  readonly #limits: ContextOptions;
  readonly #recurrent: boolean;

  constructor(
    { lookup, draft, prices = new Prices() }: SpeculationOptions,
    { context, limits, pool }: Target,
  ) {
    if (draft) checkDraft(draft, context);
    this.#lookup = lookup;
    this.#drafter = draft && new Drafter(draft, limits, pool);
    this.#prices = prices;
    this.#limits = limits;
    this.#recurrent = context.lockstep !== 'none';
  }

  guesserFor(slot: Slot): Guesser | undefined {
    if (!this.#recurrent && !slot.runsAlone) return new Guesser(slot, this.#lookup, this.#drafter);
    const reason = this.#recurrent
      ? "this model's recurrent state cannot take back a wrong guess"
      : 'a reply that must repeat exactly takes one token a step';
    slot.report(info('speculation.off', `Not guessing ahead, because ${reason}`));
    return undefined;
  }

  /** The parts of a step in which every slot has one token to read. */
  plan(slots: Slot[]): Part[] {
    const quote = this.#prices.quote(slots.length);
    const { outputsPerSequence, batchSize } = this.#limits;
    // llama.cpp keeps host memory for the most rows that a step ever had, so all share two slots' worth.
    const spare = Math.min(2 * outputsPerSequence, batchSize - slots.length);
    const share = Math.min(outputsPerSequence - 1, Math.floor(spare / slots.length));
    return slots.map((slot) => {
      const most = Math.min(share, slot.roomForGuesses);
      return slot.plan(1, quote && most > 0 ? slot.guesser?.guess(quote, most) : undefined);
    });
  }

  record(parts: Part[], stepMs: number): void {
    let guesses = 0;
    for (const part of parts) guesses += part.guesses?.length ?? 0;
    this.#prices.record(parts.length, guesses, stepMs);
  }
}
