import type { Llama, LlamaContextSequence } from 'node-llama-cpp';
import { resolveSettings, type Settings, type SettingsPatch } from '../contract/settings.ts';
import { Activity } from '../main/activity/activity.ts';
import { ROWS_PER_SLOT, SLOTS } from '../main/engine/process/jobs/setup.ts';
import { defaultThreads, openLibrary } from '../main/engine/process/load/library.ts';
import { ChatTemplate } from '../main/engine/chat-template/chat-template.ts';
import { PromptBuilder } from '../main/engine/process/prepare/prompt/prompt-builder.ts';
import { Vocabulary } from '../main/engine/process/formats/vocabulary.ts';
import { Engine } from '../main/engine/supervisor/engine.ts';
import { flatten, textMessage, type LocalModel, type PromptMessage } from '../main/inference/generation.ts';
import { loadAddon } from '../main/engine/process/addon/addon.ts';
import type { NativeContext } from '../main/engine/process/addon/llama.ts';
import { follow } from '../main/workspace/works/recording.ts';
import { realModel } from '../tests/support/real-model.ts';
import { bareForward, ourLoop, peerLoop, type Arm, type OurContext } from './decode/arms.ts';
import { interleave, type Times } from './support/interleave.ts';
import { SETTING_CASES } from './support/setting-cases.ts';
import { paired } from './support/statistics.ts';
import type { Row, Suite } from './support/suite.ts';

const MESSAGES: PromptMessage[] = [textMessage('user', 'Tell me a long story about a lighthouse keeper.')];
const CONTEXT_LENGTH = 1024;
const REPLY_STEPS = 32;
const BARE = 'bare forward pass';
const PEER = 'node-llama-cpp';

interface Setup {
  llama: Llama;
  model: LocalModel;
  prompt: Int32Array;
  ours: OurContext;
  bare: NativeContext;
  peer: LlamaContextSequence;
}

/** Every arm gets its own context on the same file, with equal threads, attention, cache and batch size. */
async function prepare(): Promise<Setup> {
  const model = await realModel();
  const { llama } = await openLibrary({ useGpu: false });
  const threads = defaultThreads(llama);
  const vocabulary = new Vocabulary(model.path);
  const prompts = new PromptBuilder(new ChatTemplate(vocabulary), vocabulary, CONTEXT_LENGTH);
  const options = { length: CONTEXT_LENGTH, batchSize: 128, sequences: 1, outputsPerSequence: 1, threads };
  const batched = { ...options, sequences: SLOTS, outputsPerSequence: ROWS_PER_SLOT };
  const addon = loadAddon();
  const weights = addon.loadModel(model.path, { gpuLayers: 0 });
  const peerModel = await llama.loadModel({ modelPath: model.path });
  const peerContext = await peerModel.createContext({ contextSize: CONTEXT_LENGTH, batchSize: 128, threads });
  return {
    llama,
    model: {
      ...model,
      // The peers run on llama.cpp's kernels, and this suite times what surrounds the pass.
      options: {
        contextLength: CONTEXT_LENGTH,
        threads,
        gpuLayers: 0,
        speculation: false,
        cpuKernels: false,
      },
    },
    prompt: prompts.plan(flatten(MESSAGES)).prompt.tokens,
    ours: { context: new addon.Context(weights, batched), options: batched, vocabulary },
    bare: new addon.Context(weights, options),
    peer: peerContext.getSequence(),
  };
}

function seeded(patch: SettingsPatch): Settings {
  return resolveSettings({ ...patch, seed: 1, reproducible: false });
}

async function timeSteps(arm: Arm | null, steps: number): Promise<number> {
  const started = performance.now();
  for (let step = 0; step < steps; step++) await arm?.step();
  return (performance.now() - started) / steps;
}

function rowsOf(name: string, times: Times, dispatch: string): Row[] {
  const ours = times.get('ours') ?? [];
  return [...times]
    .filter(([arm]) => arm !== 'ours')
    .map(([peer_name, peer]) => ({ name, unit: 'ms/token', peer_name, ...paired(ours, peer), dispatch }));
}

/** Single steps of the decode thread's loop, paired with single steps of the peers. */
async function stepRows(setup: Setup, name: string, settings: Settings, rounds: number): Promise<Row[]> {
  const ours = ourLoop(setup.ours, [setup.prompt], settings);
  const arms = {
    ours,
    [BARE]: bareForward(setup.bare, [setup.prompt]),
    [PEER]: await peerLoop(setup.peer, setup.prompt, settings),
  };
  const present = Object.entries(arms).filter(([, arm]) => arm !== null);
  const times = await interleave(
    present.map(([arm, steps]) => [arm, () => timeSteps(steps, 1)]),
    rounds,
  );
  return rowsOf(`step, ${name}`, times, ours.dispatch());
}

/** Whole replies from the engine process, with its text thread and IPC competing for the same cores. */
async function replyRows(setup: Setup, rounds: number): Promise<Row[]> {
  const engine = new Engine({ activity: new Activity() });
  const settings = seeded({ max_tokens: REPLY_STEPS + 1, ignore_eos: true });
  let dispatch = '';
  const ours = async (): Promise<number> => {
    const result = await follow(engine.generate(setup.model, { messages: MESSAGES, settings }));
    dispatch = result.dispatch.find(({ kind }) => kind.startsWith('sampler.'))?.kind ?? '';
    return result.timings.decode_ms / REPLY_STEPS;
  };
  try {
    await ours();
    const times = await interleave(
      [
        ['ours', ours],
        [BARE, () => timeSteps(bareForward(setup.bare, [setup.prompt]), REPLY_STEPS)],
        [PEER, async () => timeSteps(await peerLoop(setup.peer, setup.prompt, settings), REPLY_STEPS)],
      ],
      rounds,
    );
    return rowsOf('reply through the engine process, default', times, dispatch);
  } finally {
    await engine.close();
  }
}

export const suite: Suite = async ({ quick }) => {
  const setup = await prepare();
  const rows: Row[] = [];
  for (const [name, patch] of Object.entries(SETTING_CASES)) {
    rows.push(...(await stepRows(setup, name, seeded(patch), quick ? 48 : 300)));
  }
  rows.push(...(await replyRows(setup, quick ? 6 : 60)));
  await setup.llama.dispose();
  return rows;
};
