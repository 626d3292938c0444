import { join } from 'node:path';
import { resolveSettings, type SettingsPatch } from '../contract/settings.ts';
import { createSampler, loadAddon } from '../main/engine/process/addon/addon.ts';
import type { NativeContext } from '../main/engine/process/addon/llama.ts';
import { createConstraint } from '../main/engine/process/formats/constraint.ts';
import { parseGbnf } from '../main/engine/process/formats/grammar/gbnf.ts';
import { networkOf } from '../main/engine/process/formats/grammar/network.ts';
import { Vocabulary } from '../main/engine/process/formats/vocabulary.ts';
import { defaultThreads, openLibrary } from '../main/engine/process/load/library.ts';
import { routeKind } from '../main/sampler/outcomes.ts';
import { prepareSampler } from '../main/sampler/sampler.ts';
import type { Draw, SamplerBackend } from '../main/sampler/types.ts';
import { say } from '../scripts/support/script.ts';
import { writeDecodeModel } from './gpu/model.ts';
import { interleave } from './support/interleave.ts';
import { SETTING_CASES } from './support/setting-cases.ts';
import { paired } from './support/statistics.ts';
import { scratchFolder, type Row, type Suite } from './support/suite.ts';

const FULL = { vocabularies: [151_936, 262_144], rounds: 41 };
const QUICK = { vocabularies: [151_936], rounds: 7 };
const ROWS = [1, 8];
const WARM_UP_ROUNDS = 3;
const ALL_LAYERS = 999;
const FILLER = 'a'.charCodeAt(0);

/** Both refuse about three in four of the model's words. The second counts characters, so no state comes twice. */
const LOOP = 'root ::= [^01]*';
const COUNTED = 'root ::= [^01]{0,200}';

interface Case {
  name: string;
  gbnf: string;
  settings: SettingsPatch;
  /** Whether the forward pass is timed too. */
  isWhole: boolean;
  /** Whether each step has to make its masks, or finds them made. */
  makesMasks?: true;
}

const CASES: Case[] = [
  { name: 'draw, default', gbnf: LOOP, settings: SETTING_CASES.default, isWhole: false },
  { name: 'draw, top-p', gbnf: LOOP, settings: SETTING_CASES['top-p'], isWhole: false },
  { name: 'step, default', gbnf: LOOP, settings: SETTING_CASES.default, isWhole: true },
  {
    name: 'step, new masks',
    gbnf: COUNTED,
    settings: SETTING_CASES.default,
    isWhole: true,
    makesMasks: true,
  },
];

interface Model {
  context: NativeContext;
  vocabulary: Vocabulary;
}

interface Step {
  microseconds: number;
  draws: Draw[];
}

/** Takes the first step of one reply, again and again. */
function stepperOf({ context, vocabulary }: Model, chosen: Case, backend: SamplerBackend) {
  const { config } = prepareSampler(resolveSettings({ ...chosen.settings, seed: 1 }), vocabulary, backend);
  const sampler = createSampler(config, new Int32Array());
  const network = networkOf(parseGbnf(chosen.gbnf, vocabulary));
  const spec = { ...network, shownTokens: new Int32Array(), opening: new Uint8Array() };
  let constraint = createConstraint(spec, context);
  return (draft: Int32Array): Step => {
    if (chosen.makesMasks) {
      constraint.close();
      constraint = createConstraint(spec, context);
    }
    for (const rule of [sampler, constraint]) rule.rewind(0);
    context.truncate(0, 0);
    const tokens = Int32Array.of(FILLER, ...draft);
    const launched = performance.now();
    context.tryDecode([{ sequence: 0, position: 0, tokens, outputs: tokens.length }]);
    if (!chosen.isWhole) context.finish();
    const started = chosen.isWhole ? launched : performance.now();
    const [draws = []] = context.draw([{ sampler, row: 0, draft, constraint }]);
    return { microseconds: 1000 * (performance.now() - started), draws };
  };
}

/** A draft that the model accepts whole, so that both arms draw from every row. */
function rightDraft(step: (draft: Int32Array) => Step, length: number): Int32Array {
  const draft = new Int32Array(length).fill(FILLER);
  for (let place = 0; place < length; place++) draft[place] = step(draft).draws[place]?.token ?? FILLER;
  return draft;
}

async function measure(model: Model, chosen: Case, rows: number, rounds: number): Promise<Row> {
  const arms = { ours: stepperOf(model, chosen, 'auto'), peer: stepperOf(model, chosen, 'cpu') };
  const draft = rightDraft(arms.ours, rows - 1);
  const steps = await interleave<Step>(
    Object.entries(arms).map(([name, step]) => [name, () => Promise.resolve(step(draft))]),
    WARM_UP_ROUNDS + rounds,
  );
  const [ours = [], peer = []] = Object.keys(arms).map((arm) => steps.get(arm)?.slice(WARM_UP_ROUNDS));
  const name = `${model.vocabulary.size}, ${rows === 1 ? '1 row' : `${rows} rows`}: ${chosen.name}`;
  const replies = new Set([...ours, ...peer].map(({ draws }) => draws.map(({ token }) => token).join()));
  if (replies.size > 1 || ours[0]?.draws.length !== rows) {
    throw new Error(
      `The arms did not draw the same token from every row (${name}), so their times do not compare.`,
    );
  }
  const reading = model.context.copyReason === null ? 'in-place' : 'copied';
  const routes = (taken: Step[]): string =>
    [...new Set(taken.flatMap(({ draws }) => draws.map((draw) => routeKind(draw, reading))))].join(', ');
  const times = (taken: Step[]): number[] => taken.map(({ microseconds }) => microseconds);
  return {
    name,
    unit: 'µs',
    peer_name: routes(peer),
    ...paired(times(ours), times(peer)),
    dispatch: routes(ours),
  };
}

/** Draws under a grammar on the card, beside fetching each row and drawing from it on the CPU. */
export const suite: Suite = async ({ quick }) => {
  const { llama, backend, gpus } = await openLibrary({ useGpu: true });
  if (backend !== 'cuda')
    throw new Error('This benchmark needs CUDA, and llama.cpp has none. `gesso doctor` says why.');
  const { vocabularies, rounds } = quick ? QUICK : FULL;
  const addon = loadAddon();
  const options = {
    length: 256,
    batchSize: 32,
    sequences: 1,
    outputsPerSequence: Math.max(...ROWS),
    threads: defaultThreads(llama),
  };
  using scratch = scratchFolder();
  const results: Row[] = [];
  for (const size of vocabularies) {
    say(`Drawing from ${size} tokens on ${gpus[0]?.name}`);
    const path = join(scratch.path, `${size}.gguf`);
    writeDecodeModel(path, size);
    const context = new addon.Context(addon.loadModel(path, { gpuLayers: ALL_LAYERS }), options);
    const model = { context, vocabulary: new Vocabulary(path) };
    for (const rows of ROWS) {
      for (const chosen of CASES) results.push(await measure(model, chosen, rows, rounds));
    }
  }
  return results;
};
