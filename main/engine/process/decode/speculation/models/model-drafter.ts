import type { NativeSampler } from '../../../../../sampler/types.ts';
import { now } from '../../../../../support/clock.ts';
import { info } from '../../../../../support/outcomes.ts';
import { createSampler } from '../../../addon/addon.ts';
import type { NativeContext } from '../../../addon/llama.ts';
import { commonPrefixLength, withoutMedia } from '../../../jobs/spans.ts';
import type { Sequence } from '../../kv-cache/sequence.ts';
import { AcceptanceRate } from '../acceptance-rate.ts';
import { smoothed, type Forecast } from '../cost-model.ts';
import type { Drafter, DraftRequest, DraftSession, DraftText } from '../drafter.ts';

/** A model that is not being chosen is tried again after this many steps, then twice as many, and so on. */
const FIRST_RETRY = 32;
/** The chance that such a retry forecasts. A model that would not pay even at this chance is left alone. */
const HOPEFUL_CHANCE = 0.9;
const FIRST_CHANCE = 0.7;
/** Acceptance falls with a token's depth in its draft. Tokens deeper than this share one rate. */
const DEPTHS = 4;
/** A model's acceptance is steady, and a rate that followed its luck would keep changing the length of its drafts. */
const OF_DRAFTER = { weight: 4, memory: 500 };
const OF_REQUEST = { weight: 40, memory: 100 };
/** A draft that had more than this many tokens to catch up on says little of what the next will cost. */
const USUAL_BACKLOG = 16;

/** One draft in the making. */
export interface Drafting {
  text: DraftText;
  target: Pick<Sequence, 'id' | 'provenance'>;
  length: number;
  request: DraftRequest;
  /** Adds a token from this row of the last pass. Returns it, unless the draft is then complete. */
  draw: (row?: number) => number | undefined;
}

/** A network that drafts: a small model, or a head on the target's hidden states. */
export interface DraftNetwork extends Pick<Drafter, 'name' | 'manner' | 'forget'> {
  readonly context: NativeContext;
  /** For one that drafts a whole block in one pass: how many tokens that holds. */
  readonly block?: number;
  /** How many tokens it has to read before it can draft. */
  backlog(text: DraftText, target: Drafting['target']): number;
  /** Runs passes and draws from them. Returns false if its context had no room. */
  propose(drafting: Drafting): boolean;
}

/** Draws a network's drafts, and learns what they cost and how many are accepted. */
export class ModelDrafter implements Drafter {
  readonly name: string;
  readonly manner: string;
  readonly network: DraftNetwork;
  /** Of all requests, by depth. A depth that has not been tried is taken to be like the one before. */
  readonly rates: AcceptanceRate[] = [];
  passMs: number | undefined;

  constructor(network: DraftNetwork) {
    this.name = network.name;
    this.manner = network.manner;
    this.network = network;
    while (this.rates.length < DEPTHS) {
      const prior = this.rates.at(-1) ?? { chance: FIRST_CHANCE };
      this.rates.push(new AcceptanceRate({ prior, ...OF_DRAFTER }));
    }
  }

  open(request: DraftRequest): DraftSession {
    return new ModelSession(this, request);
  }

  forget(owners: readonly string[]): void {
    this.network.forget?.(owners);
  }
}

class ModelSession implements DraftSession {
  readonly #drafter: ModelDrafter;
  readonly #request: DraftRequest;
  readonly #rates: AcceptanceRate[];
  #sampler: NativeSampler | undefined;
  /** The reply as the sampler has seen it, the last draft included. */
  #seen: number[] = [];
  #retryInterval = FIRST_RETRY;
  #stepsUnused = 0;

  constructor(drafter: ModelDrafter, request: DraftRequest) {
    this.#drafter = drafter;
    this.#request = request;
    this.#rates = drafter.rates.map((prior) => new AcceptanceRate({ prior, ...OF_REQUEST }));
  }

  /** Only a verified draft tells how good the model is, so an unused model turns hopeful now and then. */
  forecast(): Forecast {
    const { passMs = 0, network } = this.#drafter;
    const floor = ++this.#stepsUnused >= this.#retryInterval ? HOPEFUL_CHANCE : 0;
    const chance = (index: number): number => Math.max(floor, rateAt(this.#rates, index)?.chance ?? 0);
    return network.block === undefined
      ? { chance, tokenMs: passMs }
      : { chance, tokenMs: 0, fixedMs: passMs, most: network.block };
  }

  draft(text: DraftText, length: number, target: Drafting['target']): Int32Array | undefined {
    const drafter = this.#drafter;
    const { network } = drafter;
    const request = this.#request;
    const started = now();
    const isTypical = network.backlog(text, target) <= USUAL_BACKLOG;
    const draft: number[] = [];
    const sampler = this.#catchUpSampler(text);
    // A grammar's masks have the size of the target's vocabulary.
    const { vocabularySize } = request.job.sampler;
    const constraint = network.context.vocabularySize === vocabularySize ? text.constraint : undefined;
    const draw = (row?: number): number | undefined => {
      const { token = -1 } = network.context.draw([{ sampler, row: 0, constraint }], row)[0]?.[0] ?? {};
      if (token < 0) return undefined;
      this.#seen.push(token);
      if (token >= vocabularySize) return undefined;
      return draft.push(token) < length && !request.job.endTokens.includes(token) ? token : undefined;
    };
    try {
      if (!network.propose({ text, target, length, request, draw })) this.#reportNoRoom();
    } finally {
      constraint?.rewind(text.generated);
    }
    if (draft.length === 0) return undefined;

    const passes = network.block === undefined ? draft.length : 1;
    if (isTypical) drafter.passMs = smoothed(drafter.passMs, (now() - started) / passes);
    if (this.#stepsUnused >= this.#retryInterval) this.#retryInterval *= 2;
    this.#stepsUnused = 0;
    return Int32Array.from(draft);
  }

  accept(drafted: number, accepted: number): void {
    for (let index = 0; index < Math.min(drafted, accepted + 1); index++) {
      for (const rates of [this.#rates, this.#drafter.rates]) rateAt(rates, index)?.record(index < accepted);
    }
  }

  close(): void {
    this.#sampler?.close();
  }

  /**
   * The sampler has the same settings, seed and history as the target's, and so the same noise: where the two models
   * nearly agree they draw the same token, at any temperature.
   */
  #catchUpSampler({ tokens, generated }: DraftText): NativeSampler {
    if (!this.#sampler) {
      const { sampler: config, prompt } = this.#request.job;
      const { vocabularySize } = this.#drafter.network.context;
      const biases = config.biases.filter(({ token }) => token < vocabularySize);
      const settings = { ...config.settings, top_logprobs: 0 };
      const own = { ...config, settings, vocabularySize, biases, check: false, trace: false };
      this.#sampler = createSampler(own, withoutMedia(prompt));
    }
    const reply = tokens.slice(tokens.length - generated);
    const kept = commonPrefixLength(this.#seen, reply);
    this.#sampler.rewind(kept);
    for (const token of reply.slice(kept)) this.#sampler.push(token);
    this.#seen = reply;
    return this.#sampler;
  }

  #reportNoRoom(): void {
    const { name, manner } = this.#drafter;
    const message = `Guessing ${manner} ran out of room in its context, and may do worse for a while`;
    this.#request.reportOnce(info(`speculation.${name}.crowded-out`, message));
  }
}

function rateAt(rates: AcceptanceRate[], index: number): AcceptanceRate | undefined {
  return rates[Math.min(index, DEPTHS - 1)];
}
