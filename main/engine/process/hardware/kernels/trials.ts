// The self-test and the calibration, which set our CPU kernels against ggml's.
import { z } from 'zod';
import { messageOf } from '../../../../support/errors.ts';
import type { KernelTrial, Sides, Work } from '../../addon/cpu-kernels.ts';

/** Each side rounds activations to 8 bits in its own way, which parts them by up to about 0.02. */
const MOST_DIFFERENCE = 0.08;

const PROMPT_ROWS = 128;
/** A weight is packed one way for good, so one choice serves an exchange that reads this many tokens for each that it writes. */
const READ_PER_WRITTEN = 4;
const LEAST_ROUNDS = 3;
const MOST_ROUNDS = 7;
/** ggml's kernels take the work only if ours need this much longer. */
const LEAST_LOSS = 1.1;
/** In a steady series the median is this near to the best. */
const MOST_SPREAD = 1.15;
/** Threads that need longer than this to meet are waiting for cores, and any timing would be the scheduler's. */
const LONGEST_MEETING_MS = 0.5;

/** How many times as fast as ggml's our kernel is. */
export const speedupSchema = z.number().positive();

export function isSlower(speedup: number): boolean {
  return speedup * LEAST_LOSS < 1;
}

/** What is wrong with our kernel for this work, as a clause. */
export function selfTestFault(trial: KernelTrial, work: Work): string | null {
  try {
    const difference = trial.difference(work);
    if (difference <= MOST_DIFFERENCE) return null;
    return Number.isFinite(difference)
      ? `a result is off by ${Math.round(100 * difference)}%`
      : 'a result is not a number';
  } catch (error) {
    return messageOf(error).replace(/\.$/, '');
  }
}

/**
 * Times both sides in turns, until ours has won every round or the rounds are over. Returns null where the timings do
 * not deserve to be remembered. `writesTokens` is false for a model that only ever takes whole batches.
 */
export function measureSpeedup(
  trial: KernelTrial,
  work: Work,
  writesTokens: boolean,
  deadline: number,
): number | null {
  const rounds: Sides[] = [];
  while (rounds.length < LEAST_ROUNDS || (rounds.length < MOST_ROUNDS && performance.now() < deadline)) {
    if (trial.meetingTime() > LONGEST_MEETING_MS && trial.meetingTime() > LONGEST_MEETING_MS) return null;
    const token = writesTokens ? trial.time(work, 1) : { ours: 0, ggml: 0 };
    const prompt = trial.time(work, PROMPT_ROWS);
    const cost = (side: keyof Sides): number => token[side] + (prompt[side] * READ_PER_WRITTEN) / PROMPT_ROWS;
    rounds.push({ ours: cost('ours'), ggml: cost('ggml') });
    if (rounds.length >= LEAST_ROUNDS && rounds.every(({ ours, ggml }) => ours < ggml))
      return speedupIn(rounds);
  }
  return isSteady(rounds, 'ours') && isSteady(rounds, 'ggml') ? speedupIn(rounds) : null;
}

function best(rounds: Sides[], side: keyof Sides): number {
  return Math.min(...rounds.map((round) => round[side]));
}

function speedupIn(rounds: Sides[]): number {
  return best(rounds, 'ggml') / best(rounds, 'ours');
}

function isSteady(rounds: Sides[], side: keyof Sides): boolean {
  const limit = best(rounds, side) * MOST_SPREAD;
  return rounds.filter((round) => round[side] <= limit).length > rounds.length / 2;
}
