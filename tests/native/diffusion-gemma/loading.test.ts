import { readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openLibrary } from '../../../main/engine/process/load/library.ts';
import { typed } from '../../../main/models/convert/formats/gguf-writer.ts';
import { loadAddon } from '../../../main/engine/process/addon/addon.ts';
import {
  checkDiffusionGemma,
  checkDiffusionGemmaOnGpu,
  runCheckModel,
} from '../../../main/engine/process/addon/diffusion-gemma-check.ts';
import type { DiffusionGemmaOptions } from '../../../main/engine/process/addon/diffusion-gemma.ts';
import { seededRandom } from '../../sampler/support/peer.ts';
import { GOLDEN_MODEL } from '../../support/diffusion-gemma.ts';
import { FULL } from '../../support/full.ts';
import { OPTIONS } from './support/probe.ts';
import { type StoredType, storedBytes } from './support/raw-gguf.ts';
import { type Edit, scratchFolder, variant, withKey } from './support/variants.ts';

await openLibrary({ useGpu: false });
const addon = loadAddon();
const load = (path: string, options: Partial<DiffusionGemmaOptions> = {}) =>
  new addon.DiffusionGemma(path, { ...OPTIONS, ...options });
const key = (name: string, value: Parameters<typeof withKey>[1]) => withKey(`diffusion-gemma.${name}`, value);

function tensor(name: string, type: StoredType, shape: number[]): Edit {
  return ({ tensors }) =>
    tensors.set(name, { type, shape, pieces: [new Uint8Array(storedBytes({ type, shape }))] });
}

test('the header alone describes the model', async () => {
  const path = await variant();
  truncateSync(path, 20_000);
  expect(addon.describeDiffusionGemma(path)).toEqual({
    canvasLength: 12,
    layers: 4,
    vocabularySize: 384,
    trainedContextLength: 4096,
  });
  expect(addon.estimateDiffusionGemma(path, OPTIONS)).toEqual(
    addon.estimateDiffusionGemma(GOLDEN_MODEL, OPTIONS),
  );
});

test('progress rises to 1, and a listener that throws stops the load', () => {
  const fractions: number[] = [];
  load(GOLDEN_MODEL, { onProgress: (fraction) => fractions.push(fraction) }).close();
  expect(fractions.length).toBeGreaterThan(10);
  expect(fractions).toEqual(fractions.toSorted((first, second) => first - second));
  expect(fractions.at(-1)).toBe(1);
  expect(() => load(GOLDEN_MODEL, { onProgress: () => expect.unreachable('Stop') })).toThrow('Stop');
});

test.skipIf(process.platform !== 'linux')(
  'weights are mapped until close (read from /proc, so only on Linux)',
  async () => {
    const path = await variant();
    const model = load(path);
    expect(readFileSync('/proc/self/maps', 'utf8')).toContain(path);
    model.close();
    expect(readFileSync('/proc/self/maps', 'utf8')).not.toContain(path);
  },
);

test.for<[string, Edit]>([
  [
    'general.architecture should be diffusion-gemma, and is llama',
    withKey('general.architecture', typed.string('llama')),
  ],
  ['the key diffusion.canvas_length is missing', withKey('diffusion.canvas_length', undefined)],
  ['diffusion-gemma.block_count is not a number', key('block_count', typed.string('3'))],
  [
    'attention.sliding_window should be a whole number from 1',
    key('attention.sliding_window', typed.uint32(0)),
  ],
  ['expert_used_count should be a whole number from 1 to 6', key('expert_used_count', typed.uint32(7))],
  ['head_count_kv has 2 values, and should have 3', key('attention.head_count_kv', typed.int32s([1, 2]))],
  ['head_count_kv should be a divisor of 4', key('attention.head_count_kv', typed.int32s([1, 3, 1]))],
  ['rope.dimension_count_swa should be 256', key('rope.dimension_count_swa', typed.uint32(512))],
  ['shared_kv_layers should be 0', key('attention.shared_kv_layers', typed.uint32(1))],
  ['layer_norm_rms_epsilon should be above 0', key('attention.layer_norm_rms_epsilon', typed.float32(NaN))],
  ['the tensor token_embd.weight is missing', ({ tensors }) => tensors.delete('token_embd.weight')],
  ['the tensor blk.1.attn_v.weight is missing', ({ tensors }) => tensors.delete('blk.1.attn_v.weight')],
  ['blk.2.ffn_up.weight is 96 x 32, and should be 32 x 96', tensor('blk.2.ffn_up.weight', 'F32', [96, 32])],
  ['output_norm.weight has the type f16, and should be f32', tensor('output_norm.weight', 'F16', [32])],
  ['blk.0.ffn_up.weight has the type i32', tensor('blk.0.ffn_up.weight', 'I32', [32, 96])],
  ['blk.9.novelty.weight is no part of this architecture', tensor('blk.9.novelty.weight', 'F32', [4])],
])('a malformed file is an error: %s', async ([message, edit]) => {
  const path = await variant(edit);
  expect(() => load(path)).toThrow(message);
  expect(() => addon.estimateDiffusionGemma(path, OPTIONS)).toThrow(message);
});

test('a file that is cut, absent or no GGUF is an error', async () => {
  const cut = await variant();
  truncateSync(cut, statSync(cut).size - 100);
  expect(() => load(cut)).toThrow('the tensor rope_freqs.weight lies beyond the end of the file');
  const other = join(scratchFolder(), 'other.gguf');
  expect(() => load(other)).toThrow('other.gguf cannot be read as a GGUF');
  writeFileSync(other, '<html></html>');
  expect(() => load(other)).toThrow('other.gguf cannot be read as a GGUF');
});

test.for<[string, Partial<DiffusionGemmaOptions>]>([
  ['the context length, which includes a canvas, must be from 12', { contextLength: 11 }],
  ['the batch size must be from 1', { batchSize: 0 }],
  ['the number of GPU layers must be from 0 to 4, and is 5', { gpuLayers: 5 }],
  ['the number of threads must be from 1', { threads: 0 }],
])('a layout that cannot work is an error: %s', ([message, options]) => {
  expect(() => load(GOLDEN_MODEL, options)).toThrow(message);
});

test('the GPU check passes a sound graph and describes a wrong one', async () => {
  expect(checkDiffusionGemma(GOLDEN_MODEL, { gpuLayers: 0 })).toBeNull();
  const faults = [
    tensor('blk.1.attn_v.weight', 'F32', [32, 512]),
    tensor('blk.0.ffn_down_exps.weight', 'F32', [32, 32, 6]),
    tensor('self_cond_down.weight', 'F32', [96, 32]),
    key('attention.sliding_window', typed.uint32(10)),
    key('rope.freq_base', typed.float32(1e4)),
  ];
  for (const fault of faults) {
    expect(checkDiffusionGemma(await variant(fault), { gpuLayers: 0 })).toMatch(
      /^a test model gave wrong results at step \d \(\d+ of 12 tokens right and entropies off by \d\.\d+ nats/,
    );
  }
});

test('the GPU check takes the second step by both routes of self-conditioning', () => {
  const [, peaked, flat] = runCheckModel(GOLDEN_MODEL, { gpuLayers: 0 });
  expect(flat?.entropy).toBeCloseTo(peaked?.entropy ?? NaN, 1);
  expect(flat?.entropy).not.toBe(peaked?.entropy);
});

test('the GPU check allows for rounding coarser than half precision', async () => {
  const random = seededRandom(1);
  const roughen: Edit = ({ tensors }) => {
    for (const [name, stored] of tensors) {
      if (stored.type !== 'F32' || name.startsWith('rope')) continue;
      const exact = new Float32Array(Uint8Array.from(Buffer.concat([...stored.pieces])).buffer);
      const rough = exact.map((value) => value * (1 + (random() - 0.5) / 256));
      tensors.set(name, { ...stored, pieces: [new Uint8Array(rough.buffer)] });
    }
  };
  for (let run = 0; run < (FULL ? 50 : 4); run++) {
    expect(
      checkDiffusionGemma(await variant(roughen), { gpuLayers: 0, flashAttention: run % 2 === 0 }),
    ).toBeNull();
  }
});

test.skipIf(addon.diffusionGemmaGpu())(
  'the GPU check reports a failure to run (needs a build with no GPU)',
  () => {
    expect(checkDiffusionGemmaOnGpu()).toBe(
      'a test model could not be run: GPU layers were asked for, and there is no GPU',
    );
  },
);
