// These machines are written out from the kernel's documented formats. None was recorded from hardware.

type Files = Record<string, string>;

interface Shape {
  cpus: number;
  /** The list of the CPUs that share a core with this one. */
  siblings?: (id: number) => string;
  /** Each node's list of CPUs. */
  nodes?: string[];
  capacity?: (id: number) => number;
}

function machine({ cpus, siblings = String, nodes = [], capacity }: Shape): Files {
  const files: Files = {
    '/proc/self/status': `Name:\tnode\nCpus_allowed_list:\t0-${cpus - 1}\nMems_allowed_list:\t0\n`,
    '/proc/self/cgroup': '0::/\n',
    '/sys/devices/system/cpu/online': `0-${cpus - 1}\n`,
  };
  for (let id = 0; id < cpus; id++) {
    files[`/sys/devices/system/cpu/cpu${id}/topology/thread_siblings_list`] = `${siblings(id)}\n`;
    if (capacity) files[`/sys/devices/system/cpu/cpu${id}/cpu_capacity`] = `${capacity(id)}\n`;
  }
  if (nodes.length > 0) files['/sys/devices/system/node/online'] = `0-${nodes.length - 1}\n`;
  nodes.forEach((list, node) => (files[`/sys/devices/system/node/node${node}/cpulist`] = `${list}\n`));
  return files;
}

/** Two sockets of 8 cores with two threads each, and a third node that has only memory. */
export const TWO_SOCKETS = machine({
  cpus: 32,
  siblings: (id) => `${id % 16},${(id % 16) + 16}`,
  nodes: ['0-7,16-23', '8-15,24-31', ''],
});

/** Two sockets of 4 cores, numbered in turn. */
export const INTERLEAVED = machine({ cpus: 8, nodes: ['0,2,4,6', '1,3,5,7'] });

/** Intel: 6 performance cores with two threads each, then 8 efficiency cores. */
export const HYBRID = {
  ...machine({
    cpus: 20,
    siblings: (id) => (id < 12 ? `${id - (id % 2)}-${id - (id % 2) + 1}` : `${id}`),
    nodes: ['0-19'],
  }),
  '/sys/devices/cpu_core/cpus': '0-11\n',
};

/** Arm: 4 small cores, 3 large and a larger, under a kernel without NUMA. */
export const BIG_LITTLE = machine({ cpus: 8, capacity: (id) => (id < 4 ? 400 : id < 7 ? 850 : 1024) });

export const within = (files: Files, cpuset: string): Files => ({
  ...files,
  '/proc/self/status': `Cpus_allowed_list:\t${cpuset}\n`,
});
