import { join, relative, sep } from 'node:path';
import { describe, expect, test } from 'vitest';
import { projectorsBeside } from '../../main/gguf/projectors-beside.ts';
import { folderWith } from '../models/fixtures.ts';
import { sketch, type Sketch } from './drafter-files.ts';

const qwen = (changes?: Partial<Sketch>) => sketch('qwen', changes);
const projector = (changes?: Partial<Sketch>) => sketch('projector', changes);
const NARROW = { keys: { embedding_length: 32 } };

/** What the first of these files is given. */
function besideFirst(files: Record<string, Buffer | string>) {
  const folder = folderWith(files);
  const { fitting, unused } = projectorsBeside(join(folder, Object.keys(files)[0]));
  return { fitting: fitting && relative(folder, fitting).replaceAll(sep, '/'), unused };
}

/** Files that all fit each other, so that their names decide. */
const named = (names: string) =>
  Object.fromEntries(
    names.split(' ').map((name) => [`${name}.gguf`, /mmproj/.test(name) ? projector() : qwen()]),
  );

describe('going by names, a model gets', () => {
  test.each([
    ['one that names no model', 'a-Q4_K_M a-UD-IQ2_XS mmproj-F16', 'mmproj-F16'],
    ['Jan’s', 'model mmproj', 'mmproj'],
    ['its own of several', 'b-Q8_0 a mmproj-a-f16 mmproj-F16 mmproj-B-BF16', 'mmproj-B-BF16'],
    ['its own, with the name first', 'b.Q8_0 a b.mmproj-Q8_0', 'b.mmproj-Q8_0'],
    ['F16 of three types', 'a mmproj-BF16 mmproj-F16 mmproj-F32', 'mmproj-F16'],
    ['the one above its quantisation’s folder', 'Q8_0/a-Q8_0 mmproj-F16', 'mmproj-F16'],
    ['its base’s, if it has that name in its own', 'base-tuned other mmproj-base-F16', 'mmproj-base-F16'],
    [
      'its base’s, in its own folder',
      'Tuned-GGUF/Tuned-Q8_0 Tuned-GGUF/mmproj-base',
      'Tuned-GGUF/mmproj-base',
    ],
    [
      'its repository’s, in llama.cpp’s flat cache',
      'o_a-GGUF_a-Q4_K_M o_b-GGUF_b-Q4_K_M o_b-GGUF_mmproj-F16 o_a-GGUF_mmproj-model-f16',
      'o_a-GGUF_mmproj-model-f16',
    ],
  ])('%s', (_, names, expected) => {
    expect(besideFirst(named(names))).toEqual({ fitting: `${expected}.gguf`, unused: [] });
  });

  test.each([
    [
      'that could be a neighbour’s',
      'a-Q8_0 b-Q8_0 mmproj-F16',
      [/may as well belong to b-Q8_0.gguf.*mmproj-a-Q8_0.gguf/],
    ],
    [
      'that could be that of a neighbour with a head',
      'a b-MTP-Q8_0 mmproj-F16',
      [/may as well belong to b-MTP/],
    ],
    ['that names an absent model', 'a-Q8_0 mmproj-b-F16', [/is named for another model/]],
    ['that names a neighbour', 'base-tuned base mmproj-base-F16', []],
    ['from a Mac’s hidden note', 'a ._mmproj-F16', []],
  ])('none %s', (_, names, reasons) => {
    const unused = reasons.map((reason) => expect.stringMatching(reason));
    expect(besideFirst(named(names))).toEqual({ fitting: undefined, unused });
  });

  test('the one that it lacked, once that has the name that was advised', () => {
    expect(besideFirst(named('a-Q8_0 b-Q8_0 mmproj-a-Q8_0')).fitting).toBe('mmproj-a-Q8_0.gguf');
  });
});

describe('headers', () => {
  test.each([
    ['its width', qwen(), qwen(NARROW), projector()],
    ['its kind', qwen(), sketch('gemma'), projector()],
    ['its title', qwen({ title: 'A' }), qwen({ title: 'B' }), projector({ title: 'a' })],
  ])('give an unnamed projector to one of two models by %s', (_, a, b, mmproj) => {
    expect(besideFirst({ 'a.gguf': a, 'b.gguf': b, 'mmproj.gguf': mmproj }).fitting).toBe('mmproj.gguf');
    expect(besideFirst({ 'b.gguf': b, 'a.gguf': a, 'mmproj.gguf': mmproj }).fitting).toBeUndefined();
  });

  test('show that two names are one model’s', () => {
    const model = qwen({ title: 'A' });
    const files = { 'a.gguf': model, 'a-3.5bpw.gguf': model, 'mmproj.gguf': projector() };
    expect(besideFirst(files).fitting).toBe('mmproj.gguf');
  });

  test.each([
    ['of another width', projector({ keys: { 'vision.projection_dim': 96 } }), /width 96, .* width 64/],
    ['that is cut short', projector().subarray(0, -100), /is cut short/],
    ['that is a web page', '<!doctype html><html></html>', /cannot read|damaged/],
    ['that is a model', qwen(), /no encoder of images/],
  ])('refuse a projector %s, whatever its name, and the next is taken', (_, content, reason) => {
    expect(besideFirst({ 'a.gguf': qwen(), 'mmproj-a.gguf': content, 'mmproj.gguf': projector() })).toEqual({
      fitting: 'mmproj.gguf',
      unused: [expect.stringMatching(reason)],
    });
  });

  test('give none to an embedding model', () => {
    const files = { 'a.gguf': qwen({ keys: { pooling_type: 3 } }), 'mmproj-a.gguf': projector() };
    expect(besideFirst(files).unused).toEqual([expect.stringContaining('writes token by token')]);
  });

  test('are not believed about the width of an early LLaVA’s projector, and its last layer is', () => {
    const keys = { projector_type: 'mlp', 'vision.projection_dim': 768 };
    const llava = (floats: number) => projector({ keys, tensors: ['mm.2.bias'], floats });
    expect(besideFirst({ 'a.gguf': qwen(), 'mmproj.gguf': llava(64) }).fitting).toBe('mmproj.gguf');
    expect(besideFirst({ 'a.gguf': qwen(), 'mmproj.gguf': llava(32) }).fitting).toBeUndefined();
  });

  test('are read on, where the model’s shape comes late', () => {
    const files = { 'a.gguf': qwen({ tokens: 20_000 }), 'mmproj.gguf': projector() };
    expect(besideFirst(files).fitting).toBe('mmproj.gguf');
  });
});
