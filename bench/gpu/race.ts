import type { Arm } from '../decode/arms.ts';
import { interleave, timed, type Times } from '../support/interleave.ts';
import { median } from '../support/statistics.ts';

const WARM_UP_ROUNDS = 2;
/** Every arm takes these rounds of single steps. One that is far behind ours by then takes no more. */
export const FIRST_ROUNDS = 6;
const FAR_BEHIND = 1.5;
/** The others take runs of steps, after an untimed one that wins the caches back from the last arm. */
const RUN_STEPS = 3;

/** Milliseconds a step. Entries at one index were taken together. */
export interface Pair {
  peer_name: string;
  ours: number[];
  peer: number[];
}

const timeStep = (arm: Arm): number => timed(() => arm.step());

function timeRun(arm: Arm): number {
  arm.step();
  const total = timed(() => {
    for (let step = 0; step < RUN_STEPS; step++) arm.step();
  });
  return total / RUN_STEPS;
}

function measure(arms: [string, Arm][], time: (arm: Arm) => number, rounds: number): Promise<Times> {
  return interleave(
    arms.map(([name, arm]) => [name, () => Promise.resolve(time(arm))]),
    rounds,
  );
}

/** Times `ours` against each other arm. */
export async function race(named: Record<string, Arm> & { ours: Arm }, rounds: number): Promise<Pair[]> {
  const arms = Object.entries(named);
  await measure(arms, timeStep, WARM_UP_ROUNDS);
  const first = await measure(arms, timeStep, FIRST_ROUNDS);
  const typical = (name: string): number => median(first.get(name) ?? []);
  const close = arms.filter(([name]) => typical(name) < FAR_BEHIND * typical('ours'));
  const runs = await measure(close, timeRun, rounds);
  return arms
    .filter(([name]) => name !== 'ours')
    .map(([peer_name]) => {
      const times = runs.has(peer_name) ? runs : first;
      return { peer_name, ours: times.get('ours') ?? [], peer: times.get(peer_name) ?? [] };
    });
}
