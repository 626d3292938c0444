import { messageOf } from '../../../../support/errors.ts';
import { info, warning } from '../../../../support/outcomes.ts';
import type { ContextOptions } from '../../addon/llama.ts';
import type { Sequence } from '../kv-cache/sequence.ts';
import { CostModel, type StepCost } from './cost-model.ts';
import { planDraft, SteadyLength, type DraftPlan } from './draft-length.ts';
import type { Drafter, DraftRequest, DraftSession, DraftText } from './drafter.ts';

export interface SpeculationOptions {
  drafters: readonly Drafter[];
  /** By default, steps are timed. */
  costs?: Pick<CostModel, 'estimate' | 'record'>;
}

/** What one step allows each of its replies. */
export interface DraftBudget {
  cost: StepCost;
  most: number;
}

interface Source {
  drafter: Drafter;
  session: DraftSession;
}

/** Speculative decoding for one loaded model: which requests may draft, and how much each step allows them. */
export class Speculator {
  readonly costs: NonNullable<SpeculationOptions['costs']>;
  readonly #drafters: readonly Drafter[];
  readonly #limits: ContextOptions;
  /** How many tokens the model can take back. */
  readonly #rollback: number;

  constructor(
    { drafters, costs = new CostModel() }: SpeculationOptions,
    limits: ContextOptions,
    rollback: number,
  ) {
    this.costs = costs;
    this.#drafters = drafters;
    this.#limits = limits;
    this.#rollback = rollback;
  }

  open(request: DraftRequest): Speculation | undefined {
    if (this.#rollback > 0 && !request.job.sampler.settings.reproducible)
      return new Speculation(request, this.#drafters);
    const reason =
      this.#rollback === 0
        ? "this model's recurrent state cannot take back a wrong guess"
        : 'a reply that must repeat exactly takes one token a step';
    request.reportOnce(info('speculation.off', `Not guessing ahead, because ${reason}`));
    return undefined;
  }

  forget(owners: readonly string[]): void {
    for (const drafter of this.#drafters) drafter.forget?.(owners);
  }

  /** For a step in which `replies` slots decode and none prefills. */
  budget(replies: number): DraftBudget | undefined {
    const cost = this.costs.estimate(replies);
    const { outputsPerSequence, batchSize } = this.#limits;
    // llama.cpp keeps host memory for the most rows that a step ever had, so all replies share two slots' worth.
    const spare = Math.min(2 * outputsPerSequence, batchSize - replies);
    return (
      cost && { cost, most: Math.min(outputsPerSequence - 1, this.#rollback, Math.floor(spare / replies)) }
    );
  }
}

/** One request's drafts. At each step they come from the drafter that promises the most tokens for the time. */
export class Speculation {
  readonly #request: DraftRequest;
  readonly #length = new SteadyLength();
  #sources: Source[];
  /** The source of the draft that is being verified. */
  #chosen: Source | undefined;

  constructor(request: DraftRequest, drafters: readonly Drafter[]) {
    this.#request = request;
    this.#sources = drafters.map((drafter) => ({ drafter, session: drafter.open(request) }));
  }

  /** Nothing if no draft is worth its cost. */
  draft(text: DraftText, target: Sequence, cost: StepCost, most: number): Int32Array | undefined {
    const candidates: { source: Source; plan: DraftPlan }[] = [];
    for (const source of this.#sources) {
      const forecast = this.#guard(source, () => source.session.forecast(text, most, cost.tokenMs));
      if (!forecast) continue;
      const plan = planDraft(forecast, cost, most);
      if (plan.length === 0) this.#reportPause(source.drafter);
      candidates.push({ source, plan });
    }
    for (const { source, plan } of candidates.sort(
      (first, second) => second.plan.speedup - first.plan.speedup,
    )) {
      const length = this.#length.choose(plan, cost);
      if (length === 0) break;
      this.#chosen = source;
      const draft = this.#guard(source, () =>
        withinGrammar(source.session.draft(text, length, target), text),
      );
      if (!draft?.length) continue;
      this.#length.hold(length);
      return draft;
    }
    if (candidates.length === 0) this.#length.reset();
    this.#length.hold(0);
    return undefined;
  }

  /** The first `accepted` tokens of the last draft were what the target model drew. */
  accept(drafted: number, accepted: number): void {
    if (!this.#chosen) return;
    const { drafter, session } = this.#chosen;
    const places = Array.from({ length: drafted }, (_, index) => index);
    for (const [{ name, manner }, own] of Map.groupBy(
      places,
      (index) => session.sourceOf?.(index) ?? drafter,
    )) {
      const report = (kind: string, message: string, count: number): void => {
        if (count > 0) this.#request.report({ ...info(`speculation.${name}.${kind}`, message), count });
      };
      report('guessed', `Tokens guessed ${manner}`, own.length);
      const right = own.filter((index) => index < accepted);
      report('accepted', `Tokens guessed ${manner} that the model then chose too`, right.length);
    }
    session.accept?.(drafted, accepted);
  }

  close(): void {
    for (const { session } of this.#sources) session.close?.();
  }

  #guard<Result>(source: Source, call: () => Result): Result | undefined {
    try {
      return call();
    } catch (error) {
      const { name, manner } = source.drafter;
      this.#sources = this.#sources.filter((other) => other !== source);
      source.session.close?.();
      const message = `Guessing ${manner} failed, so this reply goes on without it: ${messageOf(error)}`;
      this.#request.report(warning(`speculation.${name}.failed`, message));
      return undefined;
    }
  }

  #reportPause({ name, manner }: Drafter): void {
    const message = `Guessing ${manner} is off while it would cost more time than it saves`;
    this.#request.reportOnce(info(`speculation.${name}.paused`, message));
  }
}

/** A token that the grammar forbids cannot be drawn, so verifying it and what follows it would be wasted. */
function withinGrammar(
  draft: Int32Array | undefined,
  { constraint, generated }: DraftText,
): Int32Array | undefined {
  if (!draft || !constraint) return draft;
  try {
    for (const [index, token] of draft.entries()) {
      if (!constraint.allows(token)) return draft.subarray(0, index);
      constraint.push(token);
    }
    return draft;
  } finally {
    constraint.rewind(generated);
  }
}
