import { expect, test } from 'vitest';
import { loadOptionsSchema, type LoadOptions } from '../../../../../contract/load-options.ts';
import { planThreads } from '../../../../../main/engine/process/hardware/threads/plan.ts';
import { readTopology } from '../../../../../main/engine/process/hardware/threads/topology.ts';
import { BIG_LITTLE, HYBRID, INTERLEAVED, TWO_SOCKETS, within } from './constructed.ts';
import RECORDED_VM from './topologies/epyc-2-vcpus.json' with { type: 'json' };
import RECORDED_HOST from './topologies/gpu-host-16-vcpus.json' with { type: 'json' };

function plan(files: Record<string, string>, options: LoadOptions = {}, env = {}) {
  const topology = readTopology((path) => files[path]);
  if (!topology) throw new Error('The files describe no machine.');
  const { outcomes, ...rest } = planThreads(options, topology, env);
  return { ...rest, outcomes, kinds: outcomes.map(({ kind }) => kind.replace('model.', '')) };
}

const nestedQuota = {
  ...TWO_SOCKETS,
  '/proc/self/cgroup': '0::/pods/app\n',
  '/sys/fs/cgroup/pods/app/cpu.max': 'max 100000\n',
  '/sys/fs/cgroup/pods/cpu.max': '350000 100000\n',
};
/** A container is told the host's name for its group, and finds that group at the root. */
const oldQuota = (microseconds: number) => ({
  ...TWO_SOCKETS,
  '/proc/self/cgroup': '5:cpuset:/docker/1f\n4:cpu,cpuacct:/docker/1f\n',
  '/sys/fs/cgroup/cpu/cpu.cfs_quota_us': `${microseconds}\n`,
  '/sys/fs/cgroup/cpu/cpu.cfs_period_us': '100000\n',
});

test.each([
  ['a recorded virtual machine', RECORDED_VM, 2, 'physical-cores'],
  ['another, under cgroup v2', RECORDED_HOST, 16, 'physical-cores'],
  ['two sockets', TWO_SOCKETS, 16, 'physical-cores'],
  ['a cpuset of two cores and their second threads', within(TWO_SOCKETS, '0-1,16-17'), 2, 'physical-cores'],
  ['a hybrid Intel', HYBRID, 6, 'performance-cores'],
  ['only its efficiency cores', within(HYBRID, '12-15'), 4, 'physical-cores'],
  ['big.LITTLE', BIG_LITTLE, 4, 'performance-cores'],
  ["a parent group's quota", nestedQuota, 3, 'quota'],
  ['half a CPU under cgroup v1', oldQuota(50_000), 1, 'quota'],
  ['no quota under cgroup v1', oldQuota(-1), 16, 'physical-cores'],
])('by default, %s', (_, files, count, reason) => {
  expect(plan(files)).toMatchObject({
    count,
    cores: count,
    cpus: [],
    kinds: [`threads.${reason}`, 'affinity.off'],
  });
});

test.each([
  ['compact', undefined, RECORDED_VM, [0, 1]],
  ['node:0', 3, RECORDED_HOST, [0, 1, 2]],
  ['numa-split', 1, RECORDED_VM, [0]],
  ['compact', 4, TWO_SOCKETS, [0, 1, 2, 3]],
  ['compact', 10, TWO_SOCKETS, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]],
  ['numa-split', 5, TWO_SOCKETS, [0, 1, 2, 8, 9]],
  ['node:1', undefined, TWO_SOCKETS, [8, 9, 10, 11, 12, 13, 14, 15]],
  ['node:1', 10, TWO_SOCKETS, [8, 9, 10, 11, 12, 13, 14, 15, 24, 25]],
  ['numa-split', 4, within(TWO_SOCKETS, '7-12'), [7, 8, 9, 10]],
  ['compact', 3, INTERLEAVED, [0, 2, 4]],
  ['numa-split', 4, INTERLEAVED, [0, 1, 2, 3]],
  ['compact', 8, HYBRID, [0, 2, 4, 6, 8, 10, 12, 13]],
  ['compact', undefined, BIG_LITTLE, [4, 5, 6, 7]],
])('%s with %s threads (%#)', (affinity, threads, files, cpus) => {
  expect(plan(files, { affinity, threads })).toMatchObject({ count: cpus.length, cpus });
});

test('the outcome says where the threads are', () => {
  expect(plan(TWO_SOCKETS, { affinity: 'numa-split', threads: 3 }).outcomes[1]).toMatchObject({
    kind: 'model.affinity.numa-split',
    message: 'Threads are pinned (numa-split) to CPU 0-1 on node 0 and 8 on node 1',
  });
});

test('a choice is honoured, even a poor one, and an option beats the environment', () => {
  const warned = ['threads.chosen', 'threads.too-many'];
  expect(plan(nestedQuota, { threads: 8 })).toMatchObject({ count: 8, kinds: [...warned, 'affinity.off'] });
  expect(plan(RECORDED_VM, { threads: 3, affinity: 'compact' })).toMatchObject({ count: 3, cpus: [0, 1] });
  expect(plan(HYBRID, {}, { GESSO_THREADS: '3' }).count).toBe(3);
  expect(plan(HYBRID, { threads: 2 }, { GESSO_THREADS: '3' }).count).toBe(2);
});

test('a bad choice lists the valid ones', () => {
  expect(() => plan(TWO_SOCKETS, { affinity: 'node:2' })).toThrow(
    'Use off, compact, node:0, node:1, numa-split',
  );
  expect(() => plan(within(TWO_SOCKETS, '8-11'), { affinity: 'node:0' })).toThrow('compact, node:1, numa');
  const mac = { cpus: [{ id: 0, core: 0, node: 0, fast: true }], quota: Infinity, pinnable: false };
  expect(() => planThreads({ affinity: 'compact' }, mac)).toThrow(/cannot pin threads\. Use off$/);
  expect(() => loadOptionsSchema.parse({ affinity: 'spread' })).toThrow('off, compact, node:N');
  expect(() => plan(HYBRID, {}, { GESSO_THREADS: 'many' })).toThrow('from 1 to 512');
});
