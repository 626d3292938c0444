import type { Outcome } from '../../../../../contract/activity.ts';
import { formatCount } from '../../../../../contract/format.ts';
import { loadValue, type LoadOptions } from '../../../../../contract/load-options.ts';
import { info, warning } from '../../../../support/outcomes.ts';
import type { Cpu, Topology } from './topology.ts';

export interface ThreadPlan {
  count: number;
  /** Those to pin the threads to, by rising id. Empty leaves it to the system. */
  cpus: number[];
  /** How many threads the whole machine runs well at once. */
  cores: number;
  outcomes: Outcome[];
}

/** ggml's mask has this many bits. */
const PINNABLE_IDS = 512;

/** How many threads a model gets, and where. What the user chose is kept, or refused: never changed. */
export function planThreads(options: LoadOptions, topology: Topology, env = process.env): ThreadPlan {
  const affinity = loadValue(options, 'affinity');
  const valid = affinitiesOf(topology);
  if (!valid.includes(affinity)) {
    const why = topology.pinnable ? '' : ', where Gesso cannot pin threads';
    throw new Error(
      `the affinity "${affinity}" is not one of this computer's${why}. Use ${valid.join(', ')}`,
    );
  }
  const cpus = topology.cpus.filter(
    ({ id, node }) =>
      affinity === 'off' ||
      (id < PINNABLE_IDS && (!affinity.startsWith('node:') || affinity === `node:${node}`)),
  );
  const { count, outcomes } = countThreads(options.threads ?? threadsFrom(env), { ...topology, cpus });
  const pinned = affinity === 'off' ? [] : pick(cpus, count, affinity === 'numa-split');
  return {
    count,
    cpus: pinned.map(({ id }) => id),
    cores: countThreads(undefined, topology).count,
    outcomes: [...outcomes, affinityOutcome(affinity, pinned)],
  };
}

export function affinitiesOf({ cpus, pinnable }: Topology): string[] {
  const nodes = nodesOf(cpus.filter(({ id }) => id < PINNABLE_IDS));
  if (!pinnable || nodes.length === 0) return ['off'];
  return ['off', 'compact', ...nodes.map((node) => `node:${node}`), 'numa-split'];
}

function threadsFrom({ GESSO_THREADS: chosen }: NodeJS.ProcessEnv): number | undefined {
  if (!chosen) return undefined;
  if (/^\d+$/.test(chosen) && Number(chosen) >= 1 && Number(chosen) <= 512) return Number(chosen);
  throw new Error(`GESSO_THREADS=${chosen} is not a whole number from 1 to 512`);
}

/** Each step waits for its slowest thread, so a second thread on a core, or one on a slow core, is a loss. */
function countThreads(
  chosen: number | undefined,
  { cpus, quota }: Topology,
): Pick<ThreadPlan, 'count' | 'outcomes'> {
  const told = (count: number, kind: string, reason: string): Pick<ThreadPlan, 'count' | 'outcomes'> => ({
    count,
    outcomes: [info(`model.threads.${kind}`, `${formatCount(count, 'CPU thread')}, ${reason}`)],
  });
  const allowance = Math.max(1, Math.floor(quota));
  if (chosen !== undefined) {
    const plan = told(chosen, 'chosen', 'as chosen');
    const room = Math.min(cpus.length, allowance);
    const message = `${chosen} threads share ${formatCount(room, 'CPU')}, and spin while they wait for each other. Fewer would be much faster.`;
    if (chosen > room) plan.outcomes.push(warning('model.threads.too-many', message));
    return plan;
  }
  const coresOf = (some: Cpu[]): number => new Set(some.map(({ core }) => core)).size;
  const physical = coresOf(cpus);
  const fast = coresOf(cpus.filter((cpu) => cpu.fast)) || physical;
  if (allowance < fast) return told(allowance, 'quota', "which is what the control group's CPU quota allows");
  if (fast < physical)
    return told(fast, 'performance-cores', 'one for each performance core that Gesso may use');
  return told(physical, 'physical-cores', 'one for each physical core that Gesso may use');
}

/** Fast cores, then slow ones, and only then a core's second thread. Nodes fill in order, or else evenly. */
function pick(cpus: Cpu[], count: number, spread: boolean): Cpu[] {
  const tier = (cpu: Cpu): number =>
    2 * cpus.filter(({ id, core }) => core === cpu.core && id < cpu.id).length + Number(!cpu.fast);
  const ranked = nodesOf(cpus).flatMap((node) =>
    cpus
      .filter((cpu) => cpu.node === node)
      .map((cpu) => ({ cpu, tier: tier(cpu) }))
      .sort((a, b) => a.tier - b.tier)
      .map((entry, place) => ({ ...entry, place: spread ? place : 0 })),
  );
  return ranked
    .sort((a, b) => a.tier - b.tier || a.place - b.place)
    .slice(0, count)
    .map(({ cpu }) => cpu)
    .sort((a, b) => a.id - b.id);
}

function nodesOf(cpus: Cpu[]): number[] {
  return [...new Set(cpus.map(({ node }) => node))].sort((a, b) => a - b);
}

function affinityOutcome(affinity: string, pinned: Cpu[]): Outcome {
  const kind = `model.affinity.${affinity.replace(/:.*/, '')}`;
  if (pinned.length === 0) return info(kind, 'Threads are not pinned: the system places them');
  const places = nodesOf(pinned).map((node) => {
    const ids = pinned.filter((cpu) => cpu.node === node).map(({ id }) => id);
    return `${ranges(ids)} on node ${node}`;
  });
  return info(kind, `Threads are pinned (${affinity}) to CPU ${places.join(' and ')}`);
}

function ranges(ids: number[]): string {
  const firsts = ids.filter((id) => !ids.includes(id - 1));
  const lasts = ids.filter((id) => !ids.includes(id + 1));
  return firsts
    .map((first, index) => (first === lasts[index] ? first : `${first}-${lasts[index]}`))
    .join(',');
}
