import { readdirSync, readFileSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { describe, expect, test } from 'vitest';
import type { PoolOptions } from '../../../../../main/engine/process/addon/llama.ts';
import { affinitiesOf, planThreads } from '../../../../../main/engine/process/hardware/threads/plan.ts';
import { thisTopology } from '../../../../../main/engine/process/hardware/threads/topology.ts';
import { cpuLibrary } from '../../../../support/denoiser.ts';
import { randomDiffusionModel } from '../../../../support/diffusion-models.ts';
import { EXACT, startEngine } from '../../../../support/engine.ts';
import { randomModel } from '../../../../support/random-model.ts';
import type { Observed } from './pooled-thread.ts';

const topology = thisTopology((await cpuLibrary()).llama.cpuMathCores);
const path = await randomDiffusionModel('masked-qwen3');
const MASK_TOKEN = 259;

function runOn(pool: PoolOptions | undefined) {
  const worker = new Worker(new URL('./pooled-thread.ts', import.meta.url), {
    workerData: { path, maskToken: MASK_TOKEN, pool },
  });
  return new Promise<Observed>((resolve, reject) => {
    let observed: Observed;
    worker.on('message', (message: Observed) => (observed = message)).on('error', reject);
    worker.on('exit', () => resolve(observed));
  });
}

const unpooled = await runOn(undefined);

test.for(affinitiesOf(topology))(
  'with affinity %s, tokens and entropies are those of no pool',
  async (affinity) => {
    const { cpus } = planThreads({ affinity, threads: 2 }, topology);
    const pooled = await runOn({ threads: 2, cpus, spin: true });
    expect(new Set(pooled.tokens).size).toBeGreaterThan(1);
    expect(pooled.tokens).toEqual(unpooled.tokens);
    expect(pooled.entropy).toEqual(unpooled.entropy);
  },
);

describe.runIf(topology.pinnable)('where threads can be seen (Linux only)', () => {
  test("the forward pass and the canvas reduction both run on the pool's threads", async () => {
    const { wakes } = await runOn({ threads: 2, cpus: [], spin: false });
    expect(wakes.forward).toBeGreaterThan(1);
    expect(wakes.reduce).toBeGreaterThan(1);
  });

  test("the engine's threads are pinned as the outcome says", async () => {
    const options = { ...EXACT, threads: 2, affinity: 'compact' };
    const { ask, engine } = startEngine(await randomModel('llama'), options);
    const { kinds } = await ask('Hi', { max_tokens: 2 });
    expect(kinds).toEqual(expect.arrayContaining(['model.affinity.compact', 'model.pool.persistent']));

    const allowed = readdirSync(`/proc/${engine.pid}/task`).map((thread) => {
      const status = readFileSync(`/proc/${engine.pid}/task/${thread}/status`, 'utf8');
      return /Cpus_allowed_list:\s*(\S+)/.exec(status)?.[1];
    });
    expect(allowed).toEqual(expect.arrayContaining(planThreads(options, topology).cpus.map(String)));
  });
});
