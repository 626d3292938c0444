import { now } from '../../../../../support/clock.ts';
import type { Job } from '../../../jobs/reply-job.ts';
import type { Forecast } from '../cost-model.ts';
import type { DraftRequest, DraftSession, DraftSource, DraftText } from '../drafter.ts';
import { ForcedTokens, withForced, type Ahead, type Speller } from './forced-tokens.ts';
import { Lookup } from './lookup.ts';
import type { Fact, Guess, Odds } from './odds.ts';
import type { SuffixIndex } from './suffix-index.ts';

export const LOOKUP: DraftSource = { name: 'lookup', manner: 'by looking back in the text' };
const FORMAT: DraftSource = { name: 'format', manner: "from the reply's format" };
const PREDICTION: DraftSource = { name: 'prediction', manner: 'from a prediction or another branch' };
const GRAMMAR_FACTS: Fact[] = ['forced', 'compact', 'inline', 'indented'];

/** A chain ends where it is less likely than this to be right. */
const LEAST_CHANCE = 0.05;
/** A chain looks this many drafts ahead, since the best length of one draft depends on the next. */
const DRAFTS_AHEAD = 2;
/** A chain also ends once it has taken this share of a plain token's time. */
const SHARE_OF_STEP = 0.5;
const NO_DRAFT: Forecast = { chance: () => 0, tokenMs: 0, most: 0 };

/** One place of a chain: all that was guessed for it, and the likeliest of those. */
interface Link {
  ahead: Ahead | undefined;
  guesses: Guess[];
  best: Guess;
  chance: number;
}

/** One request's free drafts. Each is a chain of the likeliest guesses, whether the grammar or a lookup made them. */
export class FreeSession implements DraftSession {
  readonly #job: Job;
  readonly #odds: Odds;
  readonly #lookup: Lookup;
  readonly #forced: ForcedTokens | undefined;
  readonly close: () => void;
  #chain: Link[] = [];
  /** The length of the reply that the chain goes on from. */
  #chainStart = 0;
  /** An ambiguous grammar can take longer to consult than the model does. Steps then go undrafted, to make that up. */
  #owedMs = 0;

  constructor(
    { job, text }: DraftRequest,
    lent: { speller: Speller; earlier: SuffixIndex; odds: Odds; close: () => void },
  ) {
    this.#job = job;
    this.#odds = lent.odds;
    this.#lookup = new Lookup(job, lent.earlier);
    this.#forced =
      text.constraint && job.constraint && new ForcedTokens(text.constraint, job.constraint, lent.speller);
    this.close = lent.close;
  }

  forecast(text: DraftText, most: number, tokenMs: number): Forecast | undefined {
    this.#catchUp(text);
    [this.#chain, this.#chainStart] = [[], text.generated];
    this.#owedMs = Math.max(0, this.#owedMs - tokenMs);
    if (this.#owedMs > 0) return NO_DRAFT;
    const started = now();
    const deadline = started + SHARE_OF_STEP * tokenMs;
    try {
      this.#chain = this.#lookup.tentatively(() =>
        this.#guessChain(text, DRAFTS_AHEAD * (most + 1), deadline),
      );
    } finally {
      text.constraint?.rewind(text.generated);
    }
    if (text.constraint) this.#owedMs = now() - started;
    const chances = this.#chain.map(({ chance }) => chance);
    // The row before an end token draws it, and nothing follows, so drafting one gains nothing.
    if (this.#job.endTokens.includes(this.#chain.at(-1)?.best.token ?? -1)) chances.pop();
    if (chances.length === 0) return undefined;
    return { chance: (index) => chances[index] ?? 0, tokenMs: 0, most: chances.length, isChain: true };
  }

  draft(_: DraftText, length: number): Int32Array {
    return Int32Array.from(this.#chain.slice(0, length), ({ best }) => best.token);
  }

  sourceOf(index: number): DraftSource {
    const facts = this.#chain[index]?.best.facts;
    if (facts?.has('prediction')) return PREDICTION;
    return GRAMMAR_FACTS.some((fact) => facts?.has(fact)) ? FORMAT : LOOKUP;
  }

  /** What came next shows how good the last chain was even if it was never verified, so learning costs no step. */
  #catchUp({ tokens, generated }: DraftText): void {
    const replyStart = tokens.length - generated;
    const seen = this.#lookup.rewindTo((index) => tokens[replyStart + index]);
    let chain = seen === this.#chainStart ? this.#chain : [];
    for (const [index, token] of tokens.slice(replyStart + seen).entries()) {
      const link = chain[index];
      if (link) this.#odds.learn(link.guesses, token);
      if (link?.best.token !== token) chain = [];
      this.#forced?.learn(token, link?.ahead);
      this.#lookup.learn(token);
    }
  }

  #guessChain({ constraint }: DraftText, most: number, deadline: number): Link[] {
    const allows = (token: number): boolean => constraint?.allows(token) ?? true;
    const chain: Link[] = [];
    let ahead = this.#forced?.ahead();
    for (let reach = 1; chain.length < most && reach >= LEAST_CHANCE;) {
      const found = this.#lookup.guesses(allows);
      const guesses = ahead ? withForced(ahead, found, allows) : found;
      const likeliest = this.#odds.likeliestOf(guesses);
      if (!likeliest) break;
      chain.push({ ahead, guesses, ...likeliest });
      reach *= likeliest.chance;
      const { token } = likeliest.best;
      if (this.#job.endTokens.includes(token) || now() > deadline) break;
      this.#lookup.advance(token, found);
      constraint?.push(token);
      ahead &&= this.#forced?.ahead({ before: ahead, token });
    }
    return chain;
  }
}
