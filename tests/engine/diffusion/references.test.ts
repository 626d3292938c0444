import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { benchModel } from '../../../bench/canvas/model.ts';
import { loadAddon } from '../../../main/engine/process/addon/addon.ts';
import type { NativeMaskedContext } from '../../../main/engine/process/addon/llama.ts';
import type { StepEvent } from '../../../main/engine/process/jobs/canvas-job.ts';
import {
  BLOCKS,
  readRawGguf,
  storedBytes,
  writeRawGguf,
} from '../../native/diffusion-gemma/support/raw-gguf.ts';
import { scratchFolder, unquantised, variant } from '../../native/diffusion-gemma/support/variants.ts';
import { cpuLibrary, openInProcess } from '../../support/denoiser.ts';
import { GOLDEN } from '../../support/diffusion-gemma.ts';
import { GOLDENS, randomDiffusionModel } from '../../support/diffusion-models.ts';
import { EXACT } from '../../support/engine.ts';

const MASK = 259;
const OPTIONS = { ...EXACT, contextLength: 256 };

function canvasesOf(steps: StepEvent[], length: number) {
  const canvas = new Array<number>(length).fill(MASK);
  return steps.map(({ start, places }) => {
    places.forEach(
      ({ token, state }, offset) => (canvas[start + offset] = state === 'settled' ? token : MASK),
    );
    return [...canvas];
  });
}

/** The loop skips a step that reveals nothing. */
function distinct(canvases: number[][]) {
  const masked = canvases[0]?.map(() => MASK);
  return canvases.filter((canvas, step) => canvas.join() !== (canvases[step - 1] ?? masked)?.join());
}

test.for(GOLDENS.runs)('$name matches PyTorch after every step', async (golden) => {
  const { ask } = await openInProcess(await randomDiffusionModel(golden.kind), OPTIONS);
  const reply = await ask(golden.message, golden.settings);
  expect(reply.usage.prompt_tokens).toBe(golden.prompt.length);
  expect(canvasesOf(reply.steps, reply.tokens.length)).toEqual(distinct(golden.canvases));
  expect(reply.tokens).toEqual(golden.canvases.at(-1));
});

test.for(GOLDENS.runs.filter(({ name }) => /guidance|^shifted blocks$/.test(name)))(
  '$name matches with copied logits too, as a discrete GPU has them',
  async (golden) => {
    vi.stubEnv('GESSO_LOGITS', 'copied');
    onTestFinished(() => void vi.unstubAllEnvs());
    const { ask } = await openInProcess(await randomDiffusionModel(golden.kind), OPTIONS);
    const reply = await ask(golden.message, golden.settings);
    expect(reply.kinds).toContain('model.logits.copied');
    expect(reply.tokens).toEqual(golden.canvases.at(-1));
  },
);

test("DiffusionGemma gives transformers' tokens at every step of two canvases, given its noise", async () => {
  const steps = GOLDEN.canvases.flat();
  const ids = GOLDEN.canvases.flatMap((canvas) => [canvas[0]?.canvas, ...canvas.map((step) => step.noise)]);
  const uniforms = steps.map((step) => step.uniforms);
  const { ask } = await openInProcess(await variant(unquantised), { ...EXACT, contextLength: 512 }, () => ({
    tokens: () => Int32Array.from(ids.shift() ?? []),
    uniforms: () => Float64Array.from(uniforms.shift() ?? []),
  }));
  const { settings } = GOLDEN;
  const reply = await ask(GOLDEN.message, {
    length: GOLDEN.tokens.length,
    steps: settings.steps,
    temperature: settings.maxTemperature,
    final_temperature: settings.minTemperature,
    entropy_bound: settings.entropyBound,
    stop_entropy: settings.confidence,
  });
  expect(reply.steps.map(({ reduction }) => [...reduction.argmax])).toEqual(steps.map((step) => step.argmax));
  expect(reply.steps.map(({ reduction }) => [...reduction.drawn])).toEqual(steps.map((step) => step.drawn));
  expect(reply.steps[0]?.places.map(({ state }) => state === 'settled')).toEqual(steps[0]?.accepted);
  expect(reply.tokens).toEqual(GOLDEN.tokens);
});

async function openNetwork(path: string, architecture?: string) {
  await cpuLibrary();
  const addon = loadAddon();
  const options = { length: 128, batchSize: 128, sequences: 1, outputsPerSequence: 32, threads: 1 };
  const model = addon.loadModel(path, { gpuLayers: 0, architecture });
  return new addon.MaskedContext(model, { ...options, flashAttention: false, preciseCache: true }, MASK);
}

/** Logits stay native, but a hot draw reaches every token, and reports how far below the best it lies. */
function depthsOf(network: NativeMaskedContext, rows: number) {
  const depths = Array.from({ length: rows }, () => new Map<number, number>());
  for (let uniform = 0; uniform < 1; uniform += 1 / 1024) {
    const uniforms = new Float64Array(rows).fill(uniform);
    const found = network.reduce({ temperature: 1000, untempered: true, uniforms, backend: 'cpu' });
    depths.forEach((row, index) => {
      const ratio = (found.confidence[index] ?? NaN) / (found.drawnProbability[index] ?? NaN);
      row.set(found.drawn[index] ?? -1, Math.log(ratio));
    });
  }
  return depths;
}

const upTo = (length: number) => Int32Array.from({ length }, (_, index) => index);

test.for(GOLDENS.passes)('cached, $kind is within 1e-4 of one uncached pass', async (golden) => {
  const network = await openNetwork(await randomDiffusionModel(golden.kind));
  const tokens = Int32Array.from(golden.tokens);
  for (let start = 0; start < tokens.length; start += 8) {
    // A draft of each block goes through the cache first, and must leave no trace.
    network.forward(start, new Int32Array(8).fill(MASK), upTo(8));
    network.forward(start, tokens.subarray(start, start + 8), upTo(8));
  }
  const depths = depthsOf(network, 8);
  const errors = golden.printableLogits.flatMap((logits, row) =>
    logits.map((logit, at) => Math.abs(Math.max(...logits) - logit - (depths[row]?.get(0x20 + at) ?? NaN))),
  );
  expect(errors).toHaveLength(8 * 95);
  expect(Math.max(...errors)).toBeLessThan(1e-4);
});

describe('loading under another architecture', () => {
  const tokens = Int32Array.from(Buffer.from('The same logits, from the same weights.'));
  const rows = Int32Array.of(0, 7, 8, 38);
  const depths = async (path: string, architecture?: string) => {
    const network = await openNetwork(path, architecture);
    network.forward(0, tokens, rows);
    return depthsOf(network, rows.length);
  };

  test.for([
    ['llada', 'llama', {}],
    ['llada', 'llama', { parts: 3 }],
    ['llada', 'llama', { tied: true }],
    ['dream', 'qwen2', {}],
    ['dream', 'qwen2', { tied: true }],
    ['rnd1', 'qwen3moe', {}],
  ] as const)('%s as %s, %j, gives the same logits', async ([kind, twin, options]) => {
    const path = await randomDiffusionModel(kind, options);
    const [stock, relabelled] = [await depths(path), await depths(path, twin)];
    const errors = stock.flatMap((row, index) =>
      [...row].map(([token, depth]) => Math.abs(depth - (relabelled[index]?.get(token) ?? NaN))),
    );
    expect(errors).toHaveLength(rows.length * MASK);
    expect(Math.max(...errors)).toBeLessThan(1e-4);
    expect(relabelled.some((row) => row.has(MASK))).toBe(false);
  });

  test('Q4_K weights, which the CPU repacks, go through the same kernels and give the same bits', async () => {
    const file = await readRawGguf(benchModel(1));
    for (const tensor of file.tensors.values()) {
      if (tensor.type !== 'Q8_0') continue;
      tensor.type = 'Q4_K';
      const bytes = Uint8Array.from(Buffer.concat([...tensor.pieces]).subarray(0, storedBytes(tensor)));
      const scales = new Float16Array(bytes.buffer);
      for (let at = 0; at < scales.length; at += BLOCKS.Q4_K.bytes / 2) scales.set([2e-4, 15e-4], at);
      tensor.pieces = [bytes];
    }
    const path = join(scratchFolder(), 'q4.gguf');
    writeRawGguf(path, file);
    const entropies = async (architecture?: string) => {
      const network = await openNetwork(path, architecture);
      network.forward(0, upTo(32), upTo(32));
      return network.reduce({ temperature: 1, uniforms: new Float64Array(32), backend: 'cpu' }).entropy;
    };
    const stock = await entropies();
    expect(new Set(stock).size).toBe(32);
    expect(await entropies('llama')).toEqual(stock);
  });

  test('refuses tensors that the architecture lacks, or has in another shape', async () => {
    await expect(openNetwork(await randomDiffusionModel('masked-qwen3'), 'llama')).rejects.toThrow(
      /wrong number of tensors/,
    );
    const wider = await randomDiffusionModel('llada', { metadata: { 'llada.feed_forward_length': 256 } });
    await expect(openNetwork(wider, 'llama')).rejects.toThrow(
      /ffn_\w+\.weight is missing or has the wrong shape/,
    );
  });

  test('a pass that llama.cpp would abort on is refused', async () => {
    const network = await openNetwork(await randomDiffusionModel('llada-moe'));
    const forward = (position: number, length: number, wanted: Int32Array) => () => {
      network.forward(position, new Int32Array(length), wanted);
    };
    expect(forward(0, 129, upTo(1))).toThrow(/more tokens than the batch/);
    expect(forward(0, 4, Int32Array.of(4))).toThrow(/its own tokens/);
    expect(forward(0, 4, Int32Array.of(2, 1))).toThrow(/rising order/);
    expect(forward(4, 4, upTo(1))).toThrow(/cannot go back/);
  });
});
