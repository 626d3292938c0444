import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { posix } from 'node:path';

/** A logical processor. */
export interface Cpu {
  id: number;
  /** The lowest id among those that share its physical core. */
  core: number;
  node: number;
  /** False for an efficiency core. */
  fast: boolean;
}

export interface Topology {
  /** Those that this process may run on, by rising id. */
  cpus: Cpu[];
  /** How many CPUs' worth of time its control group allows. */
  quota: number;
  /** Whether the ids are the system's own, so that a thread can be pinned to one. */
  pinnable: boolean;
}

/** The text of a file, or undefined if there is none. */
export type ReadFile = (path: string) => string | undefined;

const CPUS = '/sys/devices/system/cpu';
const NODES = '/sys/devices/system/node';
const CGROUPS = '/sys/fs/cgroup';
/** Arm's middle cores have three quarters or more of the best one's capacity, and its small ones about half. */
const LEAST_FAST_CAPACITY = 2 / 3;

/** `mathCores` is llama.cpp's count of performance cores, for systems that do not describe themselves in files. */
export function thisTopology(mathCores: number): Topology {
  const described = process.platform === 'linux' ? readTopology(readIfPresent) : undefined;
  if (described) return described;
  const cpus = Array.from({ length: availableParallelism() }, (_, id) => {
    return { id, core: id % Math.max(1, mathCores), node: 0, fast: true };
  });
  return { cpus, quota: Infinity, pinnable: false };
}

export function readIfPresent(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return undefined;
  }
}

/** From Linux's /proc and /sys. Undefined where those are hidden. */
export function readTopology(read: ReadFile): Topology | undefined {
  const list = (path: string): number[] => parseList(read(path));
  const allowed = parseList(/^Cpus_allowed_list:(.*)$/m.exec(read('/proc/self/status') ?? '')?.[1]);
  const ids = list(`${CPUS}/online`).filter((id) => allowed.length === 0 || allowed.includes(id));
  if (ids.length === 0) return undefined;

  const nodes = list(`${NODES}/online`).map((node) => ({ node, cpus: list(`${NODES}/node${node}/cpulist`) }));
  const intelPerformance = list('/sys/devices/cpu_core/cpus');
  const capacities = new Map(ids.map((id) => [id, Number(read(`${CPUS}/cpu${id}/cpu_capacity`) ?? 1)]));
  const leastCapacity = Math.max(...capacities.values()) * LEAST_FAST_CAPACITY;
  const cpus = ids.map((id) => ({
    id,
    core: list(`${CPUS}/cpu${id}/topology/thread_siblings_list`)[0] ?? id,
    node: nodes.find((node) => node.cpus.includes(id))?.node ?? 0,
    fast:
      intelPerformance.length > 0
        ? intelPerformance.includes(id)
        : (capacities.get(id) ?? 0) >= leastCapacity,
  }));
  return { cpus, quota: readQuota(read), pinnable: true };
}

/** "0-2,8" is 0, 1, 2 and 8. */
function parseList(text = ''): number[] {
  return [...text.matchAll(/(\d+)(?:-(\d+))?/g)].flatMap(([, first, last = first]) =>
    Array.from({ length: Number(last) - Number(first) + 1 }, (_, index) => Number(first) + index),
  );
}

/** The tightest limit on the way up to the root, which is all that a container may see of its own group. */
function readQuota(read: ReadFile): number {
  const quotas = [...(read('/proc/self/cgroup') ?? '').matchAll(/^\d+:([^:\n]*):(\/.*)$/gm)].flatMap(
    ([, controllers = '', group = '/']) =>
      lineage(group).map((folder) => {
        if (controllers === '') return read(posix.join(CGROUPS, folder, 'cpu.max'))?.split(' ');
        if (!controllers.split(',').includes('cpu')) return undefined;
        return ['quota', 'period'].map((name) =>
          read(posix.join(CGROUPS, 'cpu', folder, `cpu.cfs_${name}_us`)),
        );
      }),
  );
  // No limit is spelt "max" or -1.
  const shares = quotas.map((quota) => Number(quota?.[0]) / Number(quota?.[1]));
  return Math.min(...shares.filter((share) => share > 0));
}

function lineage(group: string): string[] {
  return group === '/' ? ['/'] : [group, ...lineage(posix.dirname(group))];
}
