import { now } from '../../../../support/clock.ts';
import { messageOf } from '../../../../support/errors.ts';
import type { Occupancy } from '../../../protocol/calls.ts';
import type { ContextOptions, Lockstep, NativeContext, RowPick } from '../../addon/llama.ts';
import type { MediaRows } from '../../jobs/messages.ts';
import { isFromApi } from '../../jobs/queue.ts';
import type { Job } from '../../jobs/reply-job.ts';
import type { Snapshot } from '../../jobs/snapshot.ts';
import { SequencePool, type Disk } from '../kv-cache/sequence-pool.ts';
import type { Follower } from '../kv-cache/sequence.ts';
import { Speculator, type DraftBudget, type SpeculationOptions } from '../speculation/speculator.ts';
import { Scheduler } from './scheduler.ts';
import { Slot, type Shared, type SlotRun } from './slot.ts';
import { StepSizer } from './step-sizer.ts';

export interface BatcherOptions extends Pick<Shared, 'emit'> {
  limits: ContextOptions;
  /** The tokens in a step with a prefill, until steps have been timed. By default, all that a batch holds. */
  usualStep?: number;
  /** What times those steps. */
  clock?: () => number;
  /** Sends on what has been emitted. It is called where that costs nothing: beside a GPU's forward pass. */
  send?: (nextStepMs: number) => void;
  speculation?: SpeculationOptions;
  /** A draft head, which must see every pass. */
  follower?: Follower;
  disk?: Disk;
}

/** What a step with drafts is measured against: when it began, and what it would have taken without them. */
interface Yardstick {
  plannedAt: number;
  plainMs: number;
}

/** The autoregressive loop: continuous batching. Each step decodes every reply, and prefills with the rest of the batch. */
export class Batcher {
  readonly #shared: Shared;
  readonly #scheduler: Scheduler;
  readonly #batchSize: number;
  readonly #sizer: StepSizer;
  readonly #clock: () => number;
  readonly #lockstep: Lockstep;
  readonly #overlaps: boolean;
  readonly #send: BatcherOptions['send'];
  readonly #follower: Follower | undefined;
  /** Of the last step that had no prefill. */
  #stepMs = Infinity;
  #draftedLeast: number | undefined;

  constructor(context: NativeContext, options: BatcherOptions) {
    const { limits, emit, send, speculation, disk, usualStep = limits.batchSize, clock = now } = options;
    const pool = new SequencePool(context, limits, disk, options.follower);
    const speculator = speculation && new Speculator(speculation, limits, context.rollback);
    this.#shared = { context, contextLength: limits.length, pool, speculator, emit };
    this.#scheduler = new Scheduler(limits);
    this.#batchSize = limits.batchSize;
    this.#sizer = new StepSizer(usualStep, limits.batchSize);
    this.#clock = clock;
    this.#lockstep = context.lockstep;
    this.#overlaps = context.overlaps;
    this.#send = send;
    this.#follower = options.follower;
  }

  get idle(): boolean {
    const { running, mayAdmit } = this.#scheduler;
    return !mayAdmit && running.every(({ isWaiting }) => isWaiting);
  }

  get sendsLater(): boolean {
    return this.#overlaps && !this.idle;
  }

  get nextStepMs(): number {
    const { running, mayAdmit } = this.#scheduler;
    return mayAdmit || this.idle || running.some(({ phase }) => phase !== 'decode') ? Infinity : this.#stepMs;
  }

  get occupancy(): Occupancy {
    return this.#scheduler.occupancy;
  }

  submit(job: Job): void {
    this.#scheduler.add(new Slot(job, this.#shared));
  }

  cancel(id: number): void {
    this.#scheduler.remove(id);
  }

  restore(id: number, snapshot: Snapshot | null): void {
    this.#scheduler.restore(id, snapshot);
  }

  supply(id: number, rows: MediaRows): void {
    this.#scheduler.supply(id, rows);
  }

  forget(owners: readonly string[]): void {
    this.#shared.pool.forget(owners);
    this.#shared.speculator?.forget(owners);
  }

  nextSnapshot(thorough: boolean): Snapshot | null {
    return this.#shared.pool.nextSnapshot(thorough);
  }

  step(): void {
    if (this.#scheduler.mayAdmit) this.#scheduler.admit();
    const decoding: Slot[] = [];
    const prefilling: Slot[] = [];
    for (const slot of this.#scheduler.running) {
      if (slot.phase === 'decode') decoding.push(slot);
      else if (slot.phase === 'prefill') prefilling.push(slot);
    }
    if (prefilling.length > 0) this.#prefill(prefilling, decoding);
    else if (decoding.length > 0) this.#decode(decoding);
  }

  /** A step with a prefill has no time to spare for drafts. */
  #prefill(prefilling: Slot[], decoding: Slot[]): void {
    const reader = prefilling.length + decoding.length === 1 ? prefilling[0] : undefined;
    const replies = decoding.map((slot) => slot.plan(1));
    const runs = [...replies, ...prefillRuns(prefilling, this.#roomToPrefill(reader, replies.length))];
    const started = this.#clock();
    if (!this.#run(runs)) return;
    const tokens = runs.reduce((sum, run) => sum + run.tokens.length, 0);
    this.#sizer.record({ tokens, ms: this.#clock() - started, reader: reader?.id });
  }

  /** `reader` is the slot that has the step to itself. */
  #roomToPrefill(reader: Slot | undefined, replies: number): number {
    const sizer = this.#sizer;
    // Logits depend on where their prompt was cut, so no clock has a say in a reproducible one.
    if (reader) return reader.runsAlone ? sizer.usual : sizer.alone(reader.id);
    if (replies === 0) return sizer.usual;
    // However many the replies, the prompts get at least as many tokens, where the batch has room.
    return Math.min(Math.max(sizer.besideReplies(), 2 * replies), this.#batchSize) - replies;
  }

  #decode(slots: Slot[]): void {
    const { speculator } = this.#shared;
    const plannedAt = now();
    const budget = speculator?.budget(slots.length);
    const drafts = budget ? this.#drafts(slots, budget) : [];
    const runs = slots.map((slot, index) => slot.plan(1, drafts[index]));
    const started = now();
    const yardstick =
      budget && drafts.some(Boolean) ? { plannedAt, plainMs: budget.cost.tokenMs * slots.length } : undefined;
    if (!this.#run(runs, yardstick)) return;
    const ended = now();
    let drafted = 0;
    for (const { draft } of runs) drafted += draft?.length ?? 0;
    speculator?.costs.record(runs.length, drafted, ended - started);
    this.#stepMs = ended - plannedAt;
  }

  /** Only runs of one length share a pass of a recurrent model, so there every draft is cut to the shortest. */
  #drafts(slots: Slot[], budget: DraftBudget): (Int32Array | undefined)[] {
    if (this.#lockstep === 'none') return slots.map((slot) => slot.draft(budget));
    const drafts = new Map<Slot, Int32Array | undefined>();
    let { most } = budget;
    // The reply that drafted least is likely to again, and asking it first spares the others their longer drafts.
    const least = slots.filter(({ id }) => id === this.#draftedLeast);
    for (const slot of new Set([...least, ...slots])) {
      const draft = slot.draft({ ...budget, most });
      const length = draft?.length ?? 0;
      if (length < most) [most, this.#draftedLeast] = [length, slot.id];
      if (most === 0) return [];
      drafts.set(slot, draft);
    }
    return slots.map((slot) => drafts.get(slot)?.subarray(0, most));
  }

  /** Returns false if the KV cache was full, and the rest of the step must be planned afresh. */
  #run(runs: SlotRun[], yardstick?: Yardstick): boolean {
    for (const pass of passesOf(runs, this.#lockstep)) {
      try {
        const started = now();
        if (!this.#forward(pass)) return false;
        this.#draw(pass, started, yardstick);
      } catch (error) {
        for (const { slot } of pass) slot.fail(messageOf(error));
      }
      for (const { slot } of pass) if (slot.phase === 'ended') this.#scheduler.remove(slot.id);
    }
    return true;
  }

  #forward(pass: SlotRun[]): boolean {
    const { context, pool } = this.#shared;
    // Only a pass with rows of logits returns before it is done.
    if (this.#overlaps && pass.every(({ outputs }) => outputs === 0)) this.#send?.(Infinity);
    while (!context.tryDecode(pass)) {
      if (pool.evict()) continue;
      if (this.#scheduler.running.length === 1) throw new Error('The context is full.');
      this.#scheduler.preempt();
      return false;
    }
    if (this.#overlaps) this.#send?.(this.nextStepMs);
    return true;
  }

  /** Draws for all slots at once. That verifies their drafts: a row is drawn from only if its drafted token was drawn. */
  #draw(pass: SlotRun[], started: number, yardstick?: Yardstick): void {
    const { context } = this.#shared;
    const decodedAt = now();
    const picks: RowPick[] = [];
    let row = 0;
    for (const run of pass) {
      if (run.outputs > 0) picks.push(run.slot.reply.pick(row, run.draft));
      row += run.outputs;
    }
    const results = picks.length > 0 ? context.draw(picks) : [];
    const drawnAt = now();
    const sampleMs = drawnAt - decodedAt - (this.#overlaps ? context.finish() : 0);
    if (!pass.some(isMedia)) this.#follower?.follow(pass);

    let index = 0;
    for (const run of pass) {
      if (run.outputs === 0) {
        run.slot.prefilled(run);
        continue;
      }
      const draws = results[index++] ?? [];
      const forwardMs = (drawnAt - started - sampleMs) / draws.length;
      const speculation = yardstick && {
        drafted: run.draft?.length ?? 0,
        accepted: draws.length - 1,
        savedMs: draws.length * yardstick.plainMs - (drawnAt - yardstick.plannedAt),
      };
      run.slot.accept(run, draws, { forwardMs, sampleMs: sampleMs / draws.length, drawnAt, speculation });
    }
  }
}

/**
 * Shares what is left of a step: first among replies that have a few tokens to catch up on, as after a thinking
 * budget or a banned phrase, then among the app's prompts, then the API's. Those nearest their end go first.
 */
function prefillRuns(slots: Slot[], room: number): SlotRun[] {
  const runs: SlotRun[] = [];
  const rank = (slot: Slot): number => {
    if (slot.reply.generated > 0 && slot.pending <= room) return 0;
    return isFromApi(slot) ? 2 : 1;
  };
  const urgency = (first: Slot, second: Slot): number =>
    rank(first) - rank(second) || first.pending - second.pending;
  for (const slot of slots.toSorted(urgency)) {
    if (room <= 0) break;
    const run = slot.plan(room);
    runs.push(run);
    room -= run.tokens.length;
  }
  return runs;
}

/** Groups a step's runs into forward passes that llama.cpp will not split, which would lose their logits. */
function passesOf(runs: SlotRun[], lockstep: Lockstep): SlotRun[][] {
  if (runs.length === 1) return [runs];
  const passes: SlotRun[][] = [];
  for (const run of runs.toSorted((first, second) => first.sequence - second.sequence)) {
    const pass = passes.find((others) => mayFollow(others.at(-1) ?? run, run, lockstep));
    if (pass) pass.push(run);
    else passes.push([run]);
  }
  return passes;
}

function isMedia({ embeddings }: SlotRun): boolean {
  return embeddings !== undefined;
}

function mayFollow(last: SlotRun, run: SlotRun, lockstep: Lockstep): boolean {
  // Not every architecture takes rows and tokens in one pass.
  if (isMedia(last) || isMedia(run)) return false;
  if (lockstep === 'none') return true;
  if (last.tokens.length !== run.tokens.length) return false;
  return lockstep === 'equal-runs' || run.sequence === last.sequence + 1;
}
