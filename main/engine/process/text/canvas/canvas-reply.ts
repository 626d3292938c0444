import type { Outcome } from '../../../../../contract/activity.ts';
import type { Family } from '../../../../../contract/canvas.ts';
import type { FinishReason } from '../../../../../contract/engine.ts';
import { appendParts, type Part } from '../../../../../contract/parts.ts';
import type { GenerationResult } from '../../../../inference/generation.ts';
import { ReplyText, type Pieces } from '../../formats/reply/reply-text.ts';
import { Canvas, GAP, type StepEvent } from '../../jobs/canvas-job.ts';
import type { CanvasPlan } from '../../jobs/plans.ts';
import { Reply, type Caller } from '../reply.ts';
import { CanvasText } from './canvas-text.ts';

/** A canvas as it resolves: a frame for each step, and its text as that becomes final. */
export class CanvasReply extends Reply {
  steps = 0;
  readonly #plan: CanvasPlan;
  /** In a template, a stop string ends only the gap that the model wrote it in. */
  readonly #gapStops: readonly string[];
  readonly #canvas: Canvas;
  readonly #cells: CanvasText;
  /** How many positions a frame shows. */
  #size: number;
  /** How many positions have been given out as text. */
  #final = 0;

  constructor(
    plan: CanvasPlan,
    vocabulary: Pieces,
    family: Family,
    stops: readonly string[],
    caller: Caller,
  ) {
    const { job, template, start, shape } = plan;
    const canvas = new Canvas(job);
    const cells = new CanvasText(canvas, template, vocabulary, start.markers);
    super(new ReplyText(cells, shape === 'template' ? [] : stops, start), job.prompt.tokens.length, caller);
    this.#gapStops = shape === 'template' ? stops : [];
    this.#plan = plan;
    this.#canvas = canvas;
    this.#cells = cells;
    // Only a masked model looks at a free reply's whole length. The others' canvas grows as they go.
    const grows = shape === 'free' && family !== 'masked';
    this.#size = Math.min(job.template.length, grows ? (job.blocks[0]?.end ?? 0) : Infinity);
    this.#show(null, this.startedAt);
  }

  get reachedStopString(): boolean {
    const { tokens, tokenless } = this.#plan.template;
    const endedLastGap = this.#cells.isCutOff(tokens.length - 1) && !tokenless.has(tokens.length);
    return this.text.stopped || endedLastGap;
  }

  get reachedEndToken(): boolean {
    return this.#canvas.end !== null;
  }

  /** Whether the model wrote nothing but end tokens in some gap. */
  get leftGapEmpty(): boolean {
    const { template, endTokens } = this.#plan.job;
    const marks = this.#canvas.places.map(({ token }, index) => {
      if (template[index] !== GAP) return '|';
      return token === GAP || endTokens.includes(token) || index >= (this.#canvas.end ?? Infinity)
        ? '_'
        : 'x';
    });
    return /(^|\|)_+(\||$)/.test(marks.join(''));
  }

  addStep(step: StepEvent): void {
    this.steps++;
    this.timeStep(step.startedAt, step.endedAt, step.endedAt - step.predictedAt);
    this.#size = Math.max(this.#size, step.start + step.places.length);
    step.places.forEach((place, offset) => {
      this.#canvas.set(step.start + offset, place);
    });
    this.#cells.respace();
    const parts = this.#partsUpTo(step.final);
    this.#show(step.entropy, step.endedAt);
    this.send(parts);
  }

  override finish(finishReason: FinishReason, dispatch: Outcome[]): GenerationResult {
    const canvas = { settings: this.#plan.settings, steps: this.steps };
    return { ...super.finish(finishReason, dispatch), canvas };
  }

  /** Gives out the positions before `final` as text, a gap or a pinned position at a time. */
  #partsUpTo(final: number): Part[] {
    const pieces: Part[] = [];
    const { length } = this.#canvas.places;
    const last = final === this.#canvas.end ? length : final;
    while (this.#final < last && !this.text.stopped) {
      const start = this.#final;
      const isPinned = this.#canvas.isPinned(start);
      const gapEnd = isPinned ? start + 1 : this.#cells.gapEnd(start);
      const end = Math.min(gapEnd, final);
      const wasCut = !isPinned && start < end && this.#cells.cutAtStop(start, end, this.#gapStops);
      // The rest of this gap may yet complete a stop string.
      if (this.#gapStops.length > 0 && !wasCut && gapEnd > last) break;
      this.#final = wasCut ? gapEnd : Math.min(gapEnd, last);
      pieces.push(...this.#given(~start), ...(isPinned ? this.#given(start) : this.#written(start, end)));
      if (this.#final === length) pieces.push(...this.#given(~length));
    }
    return appendParts([], pieces);
  }

  /** The text that the request gave at a pinned position, or with `~position` the tokenless text before a position. */
  #given(index: number): Part[] {
    if (this.#plan.shape === 'middle' || (index < 0 && !this.#plan.template.tokenless.has(~index))) return [];
    if (index < 0 || this.#cells.startsPin(index)) this.text.dropHalfCharacter();
    return this.text.pushGiven(index);
  }

  #written(start: number, end: number): Part[] {
    const pieces: Part[] = [];
    for (const [offset, { token }] of this.#canvas.places.slice(start, end).entries()) {
      const index = start + offset;
      if (this.#plan.job.endTokens.includes(token) || this.#cells.isCutOff(index)) continue;
      this.tokens.push(token);
      pieces.push(...this.text.push(index));
      const { stopString } = this.text;
      if (stopString === undefined) continue;
      // Only the last tokens are searched, since reasoning may hold the same string.
      const first = Math.max(index + 1 - Buffer.byteLength(stopString), this.#plan.job.template.indexOf(GAP));
      if (!this.#cells.cutAtStop(first, index + 1, [stopString]))
        this.#cells.cutAtStop(index, index + 1, ['']);
      break;
    }
    return pieces;
  }

  #show(entropy: number | null, at: number): void {
    const changes = this.#cells.changes(this.#size);
    this.emit({
      type: 'frame',
      frame: { ...changes, step: this.steps, entropy, elapsedMs: at - this.startedAt },
    });
  }
}
