import { readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkDrafter, checkGguf } from '../../main/gguf/check.ts';
import { drafterOf } from '../../main/gguf/drafters-beside.ts';
import { filesAt } from '../../main/gguf/model-files.ts';
import { fileWith, folderWith } from '../models/fixtures.ts';
import { randomModel } from '../support/random-model.ts';
import { sketch } from './drafter-files.ts';

const check = async (drafter: Buffer, target: Buffer) =>
  checkDrafter(fileWith('d.gguf', drafter), await checkGguf(fileWith('m.gguf', target)));

test.each([
  ['mtp', 'qwen', 'a multi-token prediction (MTP) head'],
  ['assistant', 'gemma', 'a Gemma 4 assistant'],
  ['eagle3', 'qwen', 'an EAGLE-3 drafter'],
  ['dflash', 'gemma', 'a DFlash drafter'],
] as const)('%s drafts for %s, and is refused as a model', async (kind, target, words) => {
  expect((await check(sketch(kind), sketch(target))).drafting.kind).toBe(kind);
  await expect(checkGguf(fileWith('d.gguf', sketch(kind)))).rejects.toThrow(
    `d.gguf is ${words}, which speeds up`,
  );
});

test('a model has a head only if the file holds one that llama.cpp can run', async () => {
  const traitsOf = async (file: Buffer) => (await checkGguf(fileWith('m.gguf', file))).drafting;
  expect(await traitsOf(sketch('qwenWithHead'))).toMatchObject({ kind: 'model', hasHead: true, layers: 8 });
  expect((await traitsOf(sketch('qwenWithHead', { tensors: ['blk.0.attn_norm.weight'] }))).hasHead).toBe(
    false,
  );
  expect((await traitsOf(sketch('qwenWithHead', { architecture: 'exaone-moe' }))).hasHead).toBe(false);
});

test('a head is seen in a later part of a split model', async () => {
  const metadata = { 'qwen35.block_count': 9, 'qwen35.nextn_predict_layers': 1 };
  const head = 'blk.8.nextn.eh_proj.weight';
  const splits = [2, 3].map((parts) => randomModel('qwen35', { parts, metadata, spare: [head] }));
  const path = String((await Promise.all(splits)).find((first) => !readFileSync(first).includes(head)));
  expect((await checkGguf(path)).drafting.hasHead).toBe(true);
  expect(drafterOf({ path, architecture: 'qwen35' })).toEqual({ kind: 'mtp', path: null, unused: [] });
});

test.each([
  ['mtp', {}, 'gemma', 'made for the architecture qwen35, and the model’s is gemma4'],
  ['mtp', { keys: { embedding_length: 96 } }, 'qwen', 'width 96, and the model’s have width 64'],
  [
    'mtp',
    { keys: { block_count: 5 }, tensors: ['blk.4.nextn.eh_proj.weight'] },
    'qwen',
    'a model of 4 layers',
  ],
  ['assistant', {}, 'qwen', 'made for the architecture gemma4'],
  ['assistant', { keys: { embedding_length_out: 96 } }, 'gemma', 'width 96'],
  ['assistant', { keys: { 'attention.key_length': 64 } }, 'gemma', 'keys of length 64 and 16'],
  ['eagle3', { tokens: 101 }, 'qwen', 'vocabulary has 101 tokens, and the model’s has 100'],
  ['eagle3', { keys: { target_layers: [1, 4] } }, 'qwen', 'names 2 of the model’s layers'],
  [
    'eagle3',
    { keys: { target_layers: [1, 4, 8] } },
    'qwenWithHead',
    'layer 8, and the model has layers 0 to 7',
  ],
  ['dflash', { keys: { target_layers: [-1] } }, 'qwen', 'reads layer -1'],
  ['dflash', { keys: { target_layers: [] } }, 'qwen', 'does not say which'],
  ['dflash', { tensors: ['markov_w1.weight'] }, 'qwen', 'a DSpark drafter, which Gesso cannot run'],
  ['qwen', { tokens: 700 }, 'gemma', 'vocabulary has 700 tokens'],
] as const)('%s with %j cannot draft for %s', async (kind, changes, target, why) => {
  await expect(check(sketch(kind, changes), sketch(target))).rejects.toThrow(why);
});

test('no drafter reads the layers of an architecture that does not give them out', async () => {
  await expect(check(sketch('dflash'), sketch('qwen', { architecture: 'qwen2' }))).rejects.toThrow(
    'does not give out for the architecture qwen2',
  );
});

describe('the drafter beside a model', () => {
  test.each([
    ['qwen3', 'dflash-qwen3.gguf'],
    ['gemma4', 'mtp-gemma4.gguf'],
  ])('of the trained %s is %s, which llama.cpp runs with it', (model, drafter) => {
    const folder = join(import.meta.dirname, '../engine/drafters/fixtures');
    expect(filesAt(join(folder, `${model}.gguf`)).drafter).toEqual([join(folder, drafter)]);
  });

  /** The first file is the model. */
  function chosenAmong(files: Record<string, Buffer>) {
    const folder = folderWith(files);
    const [path] = filesAt(join(folder, Object.keys(files)[0])).drafter ?? [];
    return path && relative(folder, path).replaceAll('\\', '/');
  }

  test.each([
    ['gemma-4-it-Q4_K_M.gguf', 'mtp-gemma-4-it.gguf'],
    ['gemma-4-it-Q4_K_M.gguf', 'gemma-4-it-assistant.Q8_0.GGUF'],
    ['gemma-4-it-Q4_K_M.gguf', 'MTP/gemma-4-it-Q8_0.gguf'],
    ['UD-Q8_K_XL/gemma-4-it.gguf', 'MTP/mtp-gemma-4-it-Q8_0.gguf'],
    ['my-fine-tune.gguf', 'mtp-gemma-4-it.gguf'],
  ])('of %s may be %s', (model, drafter) => {
    expect(chosenAmong({ [model]: sketch('gemma'), [drafter]: sketch('assistant') })).toBe(drafter);
  });

  test('is the best kind, at the smallest quantisation of four bits or more', () => {
    const files = {
      'm-Q4_K_M.gguf': sketch('qwen'),
      'mtp-m-Q4_0.gguf': sketch('mtp', { floats: 128 }),
      'mtp-m-BF16.gguf': sketch('mtp', { floats: 512 }),
      'mtp-m-Q2_K.gguf': sketch('mtp'),
      'm-DFlash.gguf': sketch('dflash'),
      'm-eagle3.gguf': sketch('eagle3'),
      'mtp-another.gguf': sketch('mtp'),
    };
    const [model, ...drafters] = Object.entries(files);
    const chosen = drafters.map((_, worse) =>
      chosenAmong(Object.fromEntries([model, ...drafters.slice(worse)])),
    );
    expect(chosen).toEqual(drafters.map(([name]) => name));
  });

  test('is never a neighbour’s, a whole model, a second head, or one from the folder above', () => {
    const [qwen, whole, mtp] = [sketch('qwen'), sketch('qwenWithHead'), sketch('mtp')];
    expect(chosenAmong({ 'a.gguf': qwen, 'b.gguf': qwen, 'mtp-b.gguf': mtp })).toBeUndefined();
    expect(chosenAmong({ 'a.gguf': qwen, 'a-MTP.gguf': whole })).toBeUndefined();
    expect(chosenAmong({ 'a.gguf': whole, 'mtp-a.gguf': mtp })).toBeUndefined();
    expect(chosenAmong({ 'mine/a.gguf': qwen, 'mtp-a.gguf': mtp })).toBeUndefined();
  });

  test('is not one that is damaged or does not fit, and the reasons are kept', () => {
    const folder = folderWith({
      'm.gguf': sketch('qwen'),
      'mtp-m.gguf': sketch('mtp').subarray(0, -100),
      'dflash-m.gguf': sketch('dflash', { tokens: 99 }),
      'eagle3-m.gguf': sketch('eagle3'),
    });
    expect(drafterOf({ path: join(folder, 'm.gguf'), architecture: 'qwen35' })).toEqual({
      kind: 'eagle3',
      path: join(folder, 'eagle3-m.gguf'),
      unused: [
        expect.stringMatching(/^mtp-m.gguf is cut short/),
        expect.stringMatching(/^dflash-m.gguf cannot draft.*99/),
      ],
    });
  });

  test('is noticed as it comes, changes and goes, though what was read is kept', () => {
    const folder = folderWith({ 'm.gguf': sketch('qwen') });
    const path = join(folder, 'mtp-m.gguf');
    const settled = (...paths: string[]) => {
      for (const old of paths) utimesSync(old, 1, 1);
      return filesAt(join(folder, 'm.gguf')).drafter;
    };
    expect(settled(folder)).toBeUndefined();
    writeFileSync(path, sketch('mtp'));
    expect(settled(path)).toEqual([path]);
    writeFileSync(path, sketch('assistant'));
    expect(settled()).toBeUndefined();
    writeFileSync(path, sketch('mtp'));
    expect(settled(path, folder)).toEqual([path]);
    rmSync(path);
    expect(settled()).toBeUndefined();
  });
});
