import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { loadAddon } from '../../../main/engine/process/addon/addon.ts';
import { NO_TOKEN, type NativeModel } from '../../../main/engine/process/addon/llama.ts';
import type { CellChunk, PictureChunk } from '../../../main/engine/process/addon/projector-addon.ts';
import { measureProjector, Projector } from '../../../main/engine/process/addon/projector.ts';
import { openLibrary } from '../../../main/engine/process/load/library.ts';
import { drawShape } from '../../support/pictures.ts';
import {
  randomProjector,
  randomVisionModel,
  type VisionArchitecture,
} from '../../support/random-projector.ts';
import { realVisionModel } from '../../support/real-model.ts';

const models = new Map<string, NativeModel>();
beforeAll(() => openLibrary({ useGpu: false }));

function open(model: string, projector: string) {
  if (!models.has(model)) models.set(model, loadAddon().loadModel(model, { gpuLayers: 0 }));
  return new Projector(projector, { model, gpu: false, threads: 1 });
}

async function openTiny(architecture: VisionArchitecture, projector?: string) {
  const files = await randomVisionModel(architecture);
  return open(files.model, projector ?? files.projector);
}

const picture = (colour: string, width = 96, height = 48) => ({
  width,
  height,
  bytes: drawShape('circle', colour, { width, height }),
});
const tilesOf = (layout: PictureChunk[]) => layout.filter((chunk): chunk is CellChunk => 'cells' in chunk);
const cellsOf = (layout: PictureChunk[]) => tilesOf(layout).reduce((sum, { cells }) => sum + cells, 0);

const SIZES = [
  [1, 1],
  [4096, 1],
  [3, 4096],
  [700, 500],
  [4096, 3072],
].map(([width, height]) => ({ width, height }));

describe('a layout', () => {
  test('with M-RoPE has a row and a column for each cell, and advances by its longer side', async () => {
    const [{ cells, positions, coordinates }] = tilesOf(
      (await openTiny('qwen35')).layOut(picture('red'), 100),
    );
    expect({ cells, positions }).toEqual({ cells: 12 * 6, positions: 12 });
    expect([...coordinates.subarray(-4, -1)]).toEqual([0, 5, 11]);
  });

  test.each(['qwen35', 'gemma4'] as const)('of %s keeps to any budget, and uses it', async (architecture) => {
    const projector = await openTiny(architecture);
    for (const budget of [16, 64, 300]) {
      const cells = SIZES.map((size) => cellsOf(projector.layOut(size, budget)));
      expect(Math.min(...cells)).toBeGreaterThan(0);
      expect(Math.max(...cells)).toBeLessThanOrEqual(budget);
      expect(cells.at(-1)).toBeGreaterThanOrEqual(0.75 * budget);
    }
  });

  test('of tiles keeps to its budget, and gives a small picture one tile and an overview', async () => {
    const { path, files } = await realVisionModel();
    const projector = open(path, files.projector);
    const tiles = (budget: number) => SIZES.map((size) => tilesOf(projector.layOut(size, budget)).length);
    expect(tiles(4096)).toEqual([2, 5, 5, 5, 13]);
    expect(tiles(256)).toEqual([2, 4, 4, 2, 2]);
    expect(tiles(64)).toEqual([2, 2, 2, 2, 2]);
  });
});

describe('encoding', () => {
  test('reports rising progress, and gives each of several pictures its own rows', async () => {
    const projector = await openTiny('gemma4');
    const fractions: number[] = [];
    const [red, blue, again] = await Promise.all([
      projector.encode(picture('red', 480, 240), 200, { onProgress: (fraction) => fractions.push(fraction) }),
      projector.encode(picture('blue', 480, 240), 200),
      projector.encode(picture('red', 480, 240), 200),
    ]);
    expect(red.map(({ length }) => length)).toEqual([200 * 64]);
    expect(again).toEqual(red);
    expect(blue).not.toEqual(red);
    expect(fractions).toEqual(fractions.toSorted((first, second) => first - second));
    expect(fractions.at(-1)).toBeGreaterThan(0);
    expect(fractions.at(-1)).toBeLessThanOrEqual(1);
  });

  test('stops when it is cancelled, and leaves the next picture as it would be', async () => {
    const projector = await openTiny('gemma4');
    const expected = await projector.encode(picture('red'), 64);
    const stop = new AbortController();
    const cancelled = projector.encode(picture('blue', 480, 336), 1120, {
      signal: stop.signal,
      onProgress: () => stop.abort(),
    });
    const next = projector.encode(picture('red'), 64);
    await expect(cancelled).rejects.toMatchObject({ name: 'AbortError' });
    expect(await next).toEqual(expected);
  });

  test('refuses bytes that are no picture', async () => {
    const damaged = { ...picture('red'), bytes: picture('red').bytes.subarray(0, 60) };
    await expect((await openTiny('qwen35')).encode(damaged, 64)).rejects.toThrow('not a sound PNG or JPEG');
  });
});

test('a bidirectional run lets its first cell see its last, and later runs are causal again', async () => {
  const { model, projector: path } = await randomVisionModel('gemma4');
  const projector = open(model, path);
  const [rows] = await projector.encode(picture('red'), 16);
  const [{ cells, coordinates }] = tilesOf(projector.layOut(picture('red'), 16));
  const context = new (loadAddon().Context)(models.get(model), {
    length: 256,
    batchSize: 32,
    sequences: 2,
    outputsPerSequence: 1,
    threads: 1,
    states: { layers: [1] },
  });
  const run = {
    sequence: 0,
    position: 0,
    tokens: new Int32Array(cells).fill(NO_TOKEN),
    outputs: 0,
    coordinates,
  };
  const firstState = (embeddings: Float32Array, bidirectional: boolean) => {
    context.truncate(0, 0);
    context.decode([{ ...run, embeddings, bidirectional }]);
    return context.states().subarray(0, 64);
  };
  const changed = rows.slice().fill(1, -64);
  expect(projector.bidirectional).toBe(true);
  expect(firstState(changed, true)).not.toEqual(firstState(rows, true));
  expect(firstState(changed, false)).toEqual(firstState(rows, false));
  const whole = { ...run, embeddings: rows, bidirectional: true };
  expect(() => context.decode([whole, { ...whole, sequence: 1 }])).toThrow('alone in its step');
});

test('the estimate covers the weights, and grows with the budget', () => {
  const path = randomProjector('qwen35');
  const [small, large] = [64, 1024].map((budget) => measureProjector(path, { gpu: false, budget }));
  expect(small).toMatchObject({ gpuBytes: 0, bidirectional: false });
  expect(small.cpuBytes).toBeGreaterThan(readFileSync(path).length);
  expect(large.cpuBytes).toBeGreaterThan(2 * small.cpuBytes);
});

describe('a bad projector gives an error', () => {
  const saved = (bytes: Uint8Array) => {
    const folder = mkdtempSync(join(tmpdir(), 'gesso-projector-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, 'mmproj.gguf'), bytes);
    return join(folder, 'mmproj.gguf');
  };
  const withKeys = (metadata: Record<string, string | number | boolean | null>) =>
    randomProjector('qwen35', { metadata });
  const withShapes = (shapes: Record<string, number[]>) => randomProjector('qwen35', { shapes });

  test.each<[string, () => string, RegExp]>([
    ['a web page', () => saved(Buffer.from('<!doctype html>')), /not a GGUF/],
    ['half a download', () => saved(readFileSync(withKeys({})).subarray(0, -1000)), /cut short/],
    ['one for sound', () => withKeys({ 'clip.has_vision_encoder': false }), /no encoder of pictures/],
    [
      'an unknown kind',
      () => withKeys({ 'clip.projector_type': 'future' }),
      /unknown projector type: future/,
    ],
    ['a missing key', () => withKeys({ 'clip.vision.patch_size': null }), /clip\.vision\.patch_size/],
    ['a key of the wrong type', () => withKeys({ 'clip.vision.block_count': 'two' }), /GGML_ASSERT/],
    ['no patch', () => withKeys({ 'clip.vision.patch_size': 0 }), /patch/],
    ['no heads', () => withKeys({ 'clip.vision.attention.head_count': 0 }), /head/],
    ['a tensor of the wrong shape', () => withShapes({ 'v.blk.1.ffn_up.weight': [96, 32] }), /can_mul_mat/],
    [
      'a wider model’s',
      () => withShapes({ 'mm.2.weight': [96, 256], 'mm.2.bias': [96] }),
      /another model.* 96 .* 64/,
    ],
    ['another family’s, of the same width', () => randomProjector('gemma4'), /another model/],
  ])('%s', async (_name, make, message) => {
    await expect(openTiny('qwen35', make())).rejects.toThrow(message);
  });
});
