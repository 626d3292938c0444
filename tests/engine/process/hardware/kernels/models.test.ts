import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { loadAddon } from '../../../../../main/engine/process/addon/addon.ts';
import { chooseKernels } from '../../../../../main/engine/process/hardware/kernels/choice.ts';
import { KernelReport } from '../../../../../main/engine/process/hardware/kernels/report.ts';
import { fitModel } from '../../../../../main/engine/process/load/fit.ts';
import { planKernels } from '../../../../../main/engine/process/load/kernel-plan.ts';
import { loadEmbedder } from '../../../../../main/engine/process/load/load-embedder.ts';
import { checkGguf } from '../../../../../main/gguf/check.ts';
import { filesAt } from '../../../../../main/gguf/model-files.ts';
import { encode, encodedBytes, Q8_0_BLOCK } from '../../../../../main/models/convert/formats/encodings.ts';
import { readRawGguf, writeRawGguf } from '../../../../native/diffusion-gemma/support/raw-gguf.ts';
import { cpuLibrary, openInProcess } from '../../../../support/denoiser.ts';
import { GOLDEN_MODEL } from '../../../../support/diffusion-gemma.ts';
import { randomDiffusionModel } from '../../../../support/diffusion-models.ts';
import { startEngine } from '../../../../support/engine.ts';
import { temporaryHome } from '../../../../support/home.ts';
import { quantizedModel } from '../../../../support/quantized-model.ts';
import { randomModel } from '../../../../support/random-model.ts';
import { randomBert } from '../../../embeddings/random-bert.ts';

const OPTIONS = { gpuLayers: 0, threads: 1, contextLength: 256 };
const library = await cpuLibrary();
const addon = loadAddon();

/** A copy of a model of 32-bit floats, with its matrices in Q8_0. */
async function quantised(source: string) {
  const file = await readRawGguf(source);
  for (const [name, tensor] of file.tensors) {
    const [columns = 0, rows = 1] = tensor.shape;
    if (rows === 1 || columns % Q8_0_BLOCK !== 0 || /position|types|gate_inp|conv/.test(name)) continue;
    const values = new Float32Array(Uint8Array.from(Buffer.concat([...tensor.pieces])).buffer);
    const bytes = new Uint8Array(encodedBytes('Q8_0', values.length));
    encode('Q8_0', values, bytes);
    file.tensors.set(name, { ...tensor, type: 'Q8_0', pieces: [bytes] });
  }
  const path = join(temporaryHome(), 'quantised.gguf');
  writeRawGguf(path, file);
  return path;
}

async function fitOf(path: string, options = {}) {
  const { family, pooling } = await checkGguf(path);
  const model = { name: 'model', files: filesAt(path), options: { ...OPTIONS, ...options }, family, pooling };
  return { ...(await fitModel(model, library)), pool: undefined };
}

/** Loads a model in this process, and has it read tokens from all over its vocabulary. */
function readTokens(path: string) {
  const limits = { length: 256, batchSize: 64, sequences: 1, outputsPerSequence: 1, threads: 1 };
  const context = new addon.Context(addon.loadModel(path, { gpuLayers: 0 }), limits);
  const tokens = Int32Array.from({ length: 64 }, (_, index) =>
    Math.floor((index * context.vocabularySize) / 64),
  );
  context.decode([{ sequence: 0, position: 0, tokens, outputs: 1 }]);
  return context;
}

function expectOnlyOurs() {
  const { Q8_0, attention, 'Q8_0 expert': experts = Q8_0 } = addon.kernelCounts();
  for (const count of [Q8_0, experts, attention])
    expect([count?.ours ?? 0, count?.ggml].map(Boolean)).toEqual([true, false]);
}

test('an engine says whose kernels ran, and the load option turns ours off', async () => {
  const path = await quantised(await randomModel('llama'));
  const kernelsOf = async (options = {}) => {
    const { kinds } = await startEngine(path, { ...OPTIONS, ...options }).ask('Hello');
    return kinds.filter((kind) => kind.startsWith('kernels.'));
  };
  expect(await kernelsOf()).toEqual(['kernels.gesso']);
  expect(await kernelsOf({ cpuKernels: false })).toEqual(['kernels.ggml.off']);
});

test.for([
  [{}, 'kernels.gesso'],
  [{ cpuKernels: false }, 'kernels.ggml.off'],
] as const)("with %o, a hybrid's delta net is named by %s alone", async ([options, kind]) => {
  const fit = await fitOf(await randomModel('qwen35moe'), options);
  const report = new KernelReport(chooseKernels(planKernels(fit)));
  readTokens(fit.model.files.weights[0]);
  expect(report.outcomes().filter(({ message }) => message.includes('the delta net'))).toMatchObject([
    { kind },
  ]);
});

test.for([
  ['an encoder', () => randomBert(1)],
  ['a tied decoder', () => randomModel('qwen3', { tied: true, metadata: { 'qwen3.pooling_type': 3 } })],
  ['a mixture of experts', () => randomModel('qwen35moe', { metadata: { 'qwen35moe.pooling_type': 3 } })],
] as const)(
  "%s embeds nearly as on llama.cpp's kernels, and exactly so when it stays mapped",
  async ([, make]) => {
    const path = await quantised(await make());
    const embed = (fit: Parameters<typeof loadEmbedder>[0]) => {
      const { embedder } = loadEmbedder(fit, () => undefined);
      return [...embedder.embed(embedder.tokenize('the quick brown fox'))];
    };
    const fit = await fitOf(path);
    const ours = embed(fit);
    expectOnlyOurs();

    const kernels = planKernels(fit, 0);
    expect(kernels.outcomes).toMatchObject([{ kind: 'kernels.mapped', level: 'warning' }]);
    expect(kernels.packing).toMatchObject({ packs: false });
    expect(embed({ ...fit, kernels })).toEqual(ours);
    expectOnlyOurs();

    const theirs = embed(await fitOf(path, { cpuKernels: false }));
    const gaps = ours.map((value, index) => value - (theirs[index] ?? NaN));
    expect(Math.hypot(...gaps) / Math.hypot(...theirs)).toBeLessThan(0.1);
  },
);

test.for([
  ['a masked diffusion model', async () => quantised(await randomDiffusionModel('llada-moe'))],
  ['one that is loaded under another name', async () => quantised(await randomDiffusionModel('dream'))],
  ['DiffusionGemma', () => GOLDEN_MODEL],
] as const)('%s runs on our kernels', async ([, make]) => {
  const { ask } = await openInProcess(await make(), OPTIONS);
  const { kinds } = await ask('sort 5 3', { length: 12, steps: 2 });
  expect(kinds).toContain('kernels.gesso');
  expect(addon.kernelCounts().Q8_0?.ggml).toBe(0);
});

test('experts are a kind of work of their own', async () => {
  const fit = await fitOf(await quantised(await randomModel('qwen35moe')));
  expect(Object.keys(planKernels(fit).weights)).toEqual(expect.arrayContaining(['Q8_0', 'Q8_0 expert']));
  addon.useKernels({ work: ['Q8_0 expert'], threads: 1 });
  readTokens(fit.model.files.weights[0]);
  expect(addon.kernelCounts()).toMatchObject({ Q8_0: { ours: 0 }, 'Q8_0 expert': { ggml: 0 } });
});

test.for([
  ['cuda', { isPacked: false, use: 'replies', outcomes: [{ kind: 'kernels.beside-gpu' }] }],
  ['metal', { isPacked: true, use: 'chats', outcomes: [] }],
] as const)(
  'beside %s, the kernels are timed on weights as llama.cpp will lay them out',
  async ([backend, plan]) => {
    const fit = await fitOf(await randomModel('llama'));
    expect(
      planKernels({ ...fit, library: { backend }, layout: { ...fit.layout, gpuLayers: 1 } }),
    ).toMatchObject(plan);
  },
);

test.skipIf(process.platform !== 'linux').for([
  { side: 'us, a tied embedding among them', type: 'Q4_K_M', cpuKernels: true, mostResident: 0.1 },
  // ggml leaves the embedding in the file, where it is a third of the weights.
  { side: 'ggml', type: 'Q4_0', cpuKernels: false, mostResident: 0.5 },
] as const)(
  'weights that are packed by $side leave the mapped file',
  async ({ type, cpuKernels, mostResident }) => {
    const path = await quantizedModel('135M', type);
    const { kernels, sizing } = await fitOf(path, { cpuKernels });
    if (!kernels) throw new Error('The CPU has no part in the model.');
    chooseKernels(kernels);
    readTokens(path);

    const mappings = readFileSync('/proc/self/smaps', 'utf8')
      .split(/^(?=[0-9a-f]+-[0-9a-f]+ )/m)
      .filter((mapping) => mapping.includes(basename(path)));
    const resident = mappings.reduce(
      (sum, mapping) => sum + 1024 * Number(/^Rss: +(\d+)/m.exec(mapping)?.[1]),
      0,
    );
    expect(mappings).not.toEqual([]);
    expect(resident / sizing.weights).toBeLessThan(mostResident);
  },
);
