import { resolveSettings, type Settings } from '../../contract/settings.ts';
import { createSampler, loadAddon } from '../../main/engine/process/addon/addon.ts';
import type { NativeContext } from '../../main/engine/process/addon/llama.ts';
import { Vocabulary } from '../../main/engine/process/formats/vocabulary.ts';
import { ROWS_PER_SLOT, SLOTS } from '../../main/engine/process/jobs/setup.ts';
import { prepareSampler } from '../../main/sampler/sampler.ts';
import { bareForward, ourLoop, type OurContext } from '../decode/arms.ts';
import { SETTING_CASES } from '../support/setting-cases.ts';
import { timed } from '../support/interleave.ts';
import { paired } from '../support/statistics.ts';
import type { Row } from '../support/suite.ts';
import type { GpuBenchAddon, PeerLoop } from './native.ts';
import { FIRST_ROUNDS, race, type Pair } from './race.ts';

const BARE = 'bare forward pass';
const HOST = "llama.cpp's host sampler";
const BACKEND = "llama.cpp's backend sampler";
const PROMPT_LENGTH = 8;
const ALL_LAYERS = 999;

interface Contexts {
  ours: OurContext;
  bare: NativeContext;
  host: PeerLoop;
  backend: PeerLoop;
}

export interface DecodePlan {
  batches: number[];
  rounds: number;
  threads: number;
}

function rowOf(name: string, { peer_name, ours, peer }: Pair, dispatch: string): Row {
  return { name, unit: 'ms', peer_name, ...paired(ours, peer), dispatch };
}

/** Whole steps of every arm, and then the sampling alone: ours with its wait, the peer's without its copy. */
async function cellRows(
  contexts: Contexts,
  name: string,
  settings: Settings,
  batch: number,
  rounds: number,
): Promise<Row[]> {
  // Prompts that differ from their first token share no cells.
  const promptOf = (reply: number): Int32Array =>
    Int32Array.from({ length: PROMPT_LENGTH }, (_, at) => 300 + 10 * reply + at);
  const prompts = Array.from({ length: batch }, (_, reply) => promptOf(reply));
  for (let sequence = 0; sequence < SLOTS; sequence++) {
    for (const context of [contexts.ours.context, contexts.bare]) context.truncate(sequence, 0);
  }
  const ours = ourLoop(contexts.ours, prompts, settings);
  const bare = bareForward(contexts.bare, prompts);
  contexts.host.start(promptOf(0), settings, batch, false);
  contexts.backend.start(promptOf(0), settings, batch, true);

  const hostAlone: number[] = [];
  const host = { step: (): unknown => hostAlone.push(contexts.host.step()) };
  const pairs = await race({ ours, [BARE]: bare, [HOST]: host, [BACKEND]: contexts.backend }, rounds);

  const { config } = prepareSampler(settings, contexts.ours.vocabulary);
  const samplers = prompts.map((prompt) => createSampler(config, prompt));
  const peerAlone = hostAlone.slice(-FIRST_ROUNDS);
  const oursAlone = peerAlone.map(() => {
    bare.step();
    return timed(() => contexts.bare.sample(samplers));
  });
  return [
    ...pairs.map((pair) => rowOf(`step, ${name}`, pair, ours.dispatch())),
    rowOf(`alone, ${name}`, { peer_name: HOST, ours: oursAlone, peer: peerAlone }, ours.dispatch()),
  ];
}

/** Every arm has its own context on the same file, with equal attention, cache and batch size. */
export async function decodeRows(bench: GpuBenchAddon, path: string, plan: DecodePlan): Promise<Row[]> {
  const addon = loadAddon();
  const vocabulary = new Vocabulary(path);
  const options = {
    length: 4096,
    batchSize: 512,
    sequences: SLOTS,
    outputsPerSequence: 1,
    threads: plan.threads,
  };
  const withDrafts = { ...options, outputsPerSequence: ROWS_PER_SLOT };
  const weights = addon.loadModel(path, { gpuLayers: ALL_LAYERS });
  const peerWeights = bench.loadModel(path, { gpuLayers: ALL_LAYERS });
  const contexts = {
    ours: { context: new addon.Context(weights, withDrafts), options: withDrafts, vocabulary },
    bare: new addon.Context(weights, options),
    host: new bench.PeerLoop(peerWeights, options),
    backend: new bench.PeerLoop(peerWeights, options),
  };
  const rows: Row[] = [];
  for (const batch of plan.batches) {
    for (const [name, patch] of Object.entries(SETTING_CASES)) {
      const settings = resolveSettings({ ...patch, seed: 1, reproducible: false });
      rows.push(
        ...(await cellRows(
          contexts,
          `${vocabulary.size}, batch ${batch}: ${name}`,
          settings,
          batch,
          plan.rounds,
        )),
      );
    }
  }
  contexts.host.close();
  contexts.backend.close();
  return rows;
}
