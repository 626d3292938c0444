import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { openLibrary } from '../main/engine/process/load/library.ts';
import { affinitiesOf, planThreads } from '../main/engine/process/hardware/threads/plan.ts';
import { thisTopology } from '../main/engine/process/hardware/threads/topology.ts';
import { realModel } from '../tests/support/real-model.ts';
import { interleave } from './support/interleave.ts';
import { paired } from './support/statistics.ts';
import type { Row, Suite } from './support/suite.ts';
import type { ArmSetup } from './threads/arm.ts';

const NO_POOL = 'no pool';
const STEPS = 8;
/** The last arm's threads must have stopped spinning. */
const SETTLE_MS = 20;

async function start(setup: ArmSetup): Promise<Worker> {
  const worker = new Worker(new URL('./threads/arm.ts', import.meta.url), { workerData: setup });
  await once(worker, 'message');
  return worker;
}

async function timeStep(worker: Worker): Promise<number> {
  await setTimeout(SETTLE_MS);
  worker.postMessage(STEPS);
  return Number((await once(worker, 'message'))[0]);
}

/** A forward pass under each affinity, beside threads that llama.cpp starts anew for every pass. */
export const suite: Suite = async ({ quick }) => {
  const { path } = await realModel();
  const topology = thisTopology((await openLibrary({ useGpu: false })).llama.cpuMathCores);
  const threads = planThreads({}, topology).count;
  const plans = affinitiesOf(topology).map((affinity) => ({
    affinity,
    ...planThreads({ affinity }, topology),
  }));

  const workers = new Map([[NO_POOL, await start({ path, threads, pool: undefined })]]);
  for (const { affinity, count, cpus } of plans) {
    workers.set(affinity, await start({ path, threads: count, pool: { threads: count, cpus, spin: true } }));
  }
  const times = await interleave(
    [...workers].map(([name, worker]) => [name, () => timeStep(worker)]),
    quick ? 10 : 60,
  );
  await Promise.all([...workers.values()].map((worker) => worker.terminate()));

  const peer = times.get(NO_POOL) ?? [];
  return plans.map(({ affinity, count, outcomes }): Row => {
    const ours = times.get(affinity) ?? [];
    return {
      name: `affinity ${affinity}, ${count} threads`,
      unit: 'ms/step',

      peer_name: NO_POOL,
      ...paired(ours, peer),
      dispatch: outcomes.map(({ kind }) => kind).join(' '),
    };
  });
};
