// A template comes with a model's file, and may never end. Rendering is synchronous, so one meter serves a thread.
import { getHeapStatistics } from 'node:v8';

const MOST_STEPS = 150_000_000;
const MOST_HEAP_GROWTH = 256 * 2 ** 20;
const STEPS_BETWEEN_HEAP_CHECKS = 65_536;
const LONGEST_TEXT = 32 * 2 ** 20;
/** Searching or copying this many characters takes about as long as evaluating one node of a template. */
const CHARACTERS_PER_STEP = 32;

/** A template that ran away, as opposed to one that refused its input. No other input is worth trying. */
export class RunawayError extends Error {}

let stepsLeft = Infinity;
let nextHeapCheck = -Infinity;
let heapLimit = Infinity;

export function withinBudget<Result>(steps: number, work: () => Result): Result {
  stepsLeft = Math.min(steps, MOST_STEPS);
  nextHeapCheck = stepsLeft - STEPS_BETWEEN_HEAP_CHECKS;
  heapLimit = getHeapStatistics().used_heap_size + MOST_HEAP_GROWTH;
  try {
    return work();
  } catch (error) {
    // Every other size is checked beforehand, so this is the call stack.
    throw error instanceof RangeError ? new RunawayError('it recurses without end', { cause: error }) : error;
  } finally {
    stepsLeft = Infinity;
    nextHeapCheck = -Infinity;
  }
}

export function spend(steps: number): void {
  stepsLeft -= steps;
  if (stepsLeft < 0) throw new RunawayError('it takes too many steps, as an endless loop would');
  if (stepsLeft > nextHeapCheck) return;
  nextHeapCheck = stepsLeft - STEPS_BETWEEN_HEAP_CHECKS;
  if (getHeapStatistics().used_heap_size > heapLimit) throw new RunawayError('it takes too much memory');
}

/** Pays for reading or making a text of this length, before that is done. */
export function spendOnText(length: number): void {
  checkLength(length);
  spend(1 + length / CHARACTERS_PER_STEP);
}

/** At worst, a search compares most of what it looks for at every place. That is quick for a short marker. */
export function spendOnSearch(length: number, sought: number): void {
  spend((Math.max(length - sought, 0) * sought) / CHARACTERS_PER_STEP ** 2);
}

/** An item of a list takes the room of eight characters. */
export function spendOnList(length: number): void {
  spendOnText(8 * length);
}

export function checkLength(length: number): void {
  if (length > LONGEST_TEXT && stepsLeft < Infinity)
    throw new RunawayError('it builds too long a text or list');
}
