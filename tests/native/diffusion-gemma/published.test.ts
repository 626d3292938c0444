import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { defaultThreads, openLibrary } from '../../../main/engine/process/load/library.ts';
import { loadAddon } from '../../../main/engine/process/addon/addon.ts';
import { canvasRequest, gap, replyOf, text } from '../../support/denoiser.ts';
import { startEngine } from '../../support/engine.ts';
import { FULL } from '../../support/full.ts';
import { writeFullSize } from './support/full-size.ts';
import { openChat } from './support/reply.ts';
import { scratchFolder } from './support/variants.ts';

const REAL_MODEL = process.env.GESSO_TEST_DIFFUSION_GEMMA ?? '';
const HOUR = 3_600_000;

const { llama } = await openLibrary({ useGpu: true });
const addon = loadAddon();
const LAYOUT = { contextLength: 2048, batchSize: 256, gpuLayers: 0 };

function load(path: string, gpuLayers: number) {
  const model = new addon.DiffusionGemma(path, { ...LAYOUT, gpuLayers, threads: defaultThreads(llama) });
  onTestFinished(() => {
    model.close();
  });
  return model;
}

test.skipIf(!FULL)(
  'two blocks of the published shape and types step, within the estimate (writes 1.7 GB, so only in test:full)',
  { timeout: HOUR },
  async () => {
    const path = join(scratchFolder(), 'full-size.gguf');
    await writeFullSize(path, 2);
    const prompt = Int32Array.from(openChat(path).prompt('Hello'));
    const { ram } = addon.estimateDiffusionGemma(path, LAYOUT);
    const before = process.memoryUsage.rss();
    const model = load(path, 0);
    model.encode(prompt);

    const canvas = new Int32Array(model.canvasLength).map((_, row) => 1021 * row);
    const steps = [null, 0.8].map((previous) => {
      model.denoise(canvas, previous);
      return model.reduce({ temperature: 0.8, uniforms: new Float64Array(canvas.length), backend: 'cpu' });
    });
    for (const { nanCount, argmax, entropy } of steps) {
      expect(Math.max(...nanCount)).toBe(0);
      expect(new Set(argmax).size).toBeGreaterThan(canvas.length / 2);
      expect(Math.min(...entropy)).toBeGreaterThan(0);
    }
    expect(steps[1]?.entropy).not.toEqual(steps[0]?.entropy);
    expect((process.memoryUsage.rss() - before) / ram).toBeCloseTo(1, 1);
  },
);

test.skipIf(!REAL_MODEL)(
  'the real model answers and converges (set GESSO_TEST_DIFFUSION_GEMMA to its GGUF)',
  { timeout: HOUR },
  async () => {
    const { engine, model } = startEngine(REAL_MODEL, { threads: llama.cpuMathCores });
    const ask = async (...request: Parameters<typeof canvasRequest>) =>
      replyOf(await Array.fromAsync(engine.generate(model, canvasRequest(...request))));

    const reply = await ask('What is the capital of France? Answer in one sentence.');
    expect(reply).toMatchObject({ text: expect.stringContaining('Paris'), finishReason: 'stop' });
    expect(reply.cells.map((cell) => cell.text).join('')).not.toContain('channel');
    expect(reply.canvas?.steps).toBeLessThan(48);

    const segments = [text('Paris is the '), gap(1), text(' of France.')];
    expect((await ask([], {}, { segments })).text).toBe('Paris is the capital of France.');
  },
);
