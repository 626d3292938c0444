// Times our CPU kernels against ggml's, and remembers the result.
import { z } from 'zod';
import type { KernelTrial, Sides, Work } from '../../addon/cpu-kernels.ts';
import type { Situation, Use } from '../../jobs/kernels.ts';
import type { Findings } from '../findings.ts';

const PROMPT_ROWS = 128;
/** Weights lie one way for good, so one choice serves a whole mix of passes: so many of each number of rows. */
const MIXES: Record<Use, { rows: number; passes: number }[]> = {
  /** Four tokens are read for each that is written. */
  chats: [
    { rows: 1, passes: PROMPT_ROWS },
    { rows: PROMPT_ROWS, passes: 4 },
  ],
  /** A GPU reads the prompts. */
  replies: [{ rows: 1, passes: 1 }],
  batches: [{ rows: PROMPT_ROWS, passes: 1 }],
};

/** Timing ends early once ours has beaten ggml's best so often. */
const LEAST_WINS = 2;
const MOST_ROUNDS = 7;
/** A side wins only by being this much faster. */
const LEAST_LEAD = 1.1;
/** In a steady series most times are this near to the best. */
const MOST_SPREAD = 1.15;
/** Threads that need longer than this to meet are waiting for cores, and any timing would be the scheduler's. */
const LONGEST_MEETING_MS = 0.5;

const FINDING = 'speed-ups of the CPU kernels';
/** For each situation and each kind of work, how many times as fast as ggml's our kernel is. */
const speedupsSchema = z.record(z.string(), z.record(z.string(), z.number().positive()));
type Speedups = Record<Work, number>;

export interface Calibration {
  earlier: Speedups;
  now: Speedups;
  /** Work that has no result to go by. */
  postponed: Work[];
}

export function isSlower(speedup: number): boolean {
  return speedup * LEAST_LEAD < 1;
}

function rememberedSpeedups(findings: Findings): Record<string, Speedups> {
  return findings.get(FINDING, speedupsSchema) ?? {};
}

export function describeSpeedups(speedups: Speedups): string {
  return Object.entries(speedups)
    .map(([work, speedup]) => `${work} ${speedup.toFixed(1)}`)
    .join(', ');
}

/**
 * Times the work that has not been timed. A seed must repeat its reply at the next load, and with any number of threads.
 * So only a result that is on disk counts, and none is ever replaced.
 */
export function calibrate(
  trial: KernelTrial,
  work: Work[],
  { use, isPacked }: Situation,
  findings: Findings,
): Calibration {
  const situation = `${use} with weights ${isPacked ? 'packed' : 'as stored'}`;
  const earlier = rememberedSpeedups(findings)[situation] ?? {};
  const measured: Speedups = {};
  for (const each of work.filter((name) => !(name in earlier))) {
    const speedup = measureSpeedup(trial, each, use);
    if (speedup === null) break;
    measured[each] = speedup;
  }
  if (Object.keys(measured).length > 0) {
    const all = rememberedSpeedups(findings);
    findings.set(FINDING, { ...all, [situation]: { ...measured, ...all[situation] } });
  }
  const known = rememberedSpeedups(findings)[situation] ?? {};
  const entries = Object.entries(known).filter(([each]) => work.includes(each));
  return {
    earlier: Object.fromEntries(entries.filter(([each]) => each in earlier)),
    now: Object.fromEntries(entries.filter(([each]) => !(each in earlier))),
    postponed: work.filter((each) => !(each in known)),
  };
}

/** Times both sides in turns, and compares their best times. Returns null where the computer is too busy for that. */
function measureSpeedup(trial: KernelTrial, work: Work, use: Use): number | null {
  const rounds: Sides[] = [];
  const best = (side: keyof Sides): number => Math.min(...rounds.map((round) => round[side]));
  const isSettled = (): boolean =>
    rounds.filter(({ ours }) => ours * LEAST_LEAD < best('ggml')).length >= LEAST_WINS;
  while (rounds.length < MOST_ROUNDS && !isSettled()) {
    if (trial.meetingTime() > LONGEST_MEETING_MS && trial.meetingTime() > LONGEST_MEETING_MS) return null;
    const round = { ours: 0, ggml: 0 };
    for (const { rows, passes } of MIXES[use]) {
      const { ours, ggml } = trial.time(work, rows);
      round.ours += passes * ours;
      round.ggml += passes * ggml;
    }
    rounds.push(round);
  }
  const speedup = best('ggml') / best('ours');
  // Noise only adds time, so it can make ours look slow only by leaving its times scattered.
  const steady = rounds.filter(({ ours }) => ours <= best('ours') * MOST_SPREAD);
  return isSlower(speedup) && 2 * steady.length <= rounds.length ? null : speedup;
}
