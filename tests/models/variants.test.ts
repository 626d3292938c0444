import { expect, test } from 'vitest';
import { chooseVariant, findVariants } from '../../main/models/hub/variants.ts';

/** Sizes in GB. */
const REPO = {
  'README.md': 0,
  'Tiny-9B-Q3_K_M.gguf': 4.7,
  'Tiny-9B-Q4_K_M.gguf': 5.7,
  'Tiny-9B-UD-Q4_K_XL.gguf': 6,
  'Tiny-9B-Q8_0.gguf': 9.5,
  'Tiny-9B-UD-Q8_K_XL.gguf': 13,
  'BF16/Tiny-9B-00001-of-00002.gguf': 10,
  'BF16/Tiny-9B-00002-of-00002.gguf': 8,
  'mmproj-F16.gguf': 0.9,
  'Tiny-9B-imatrix.gguf': 0.005,
  'MTP/mtp-Tiny-9B-Q8_0.gguf': 0.1,
};

function choose(sizes: Record<string, number>, selector: string | null, memoryGigabytes = 64) {
  const hash = { kind: 'sha256', hex: '' } as const;
  const files = Object.entries(sizes).map(([path, size]) => ({ path, bytes: size * 1e9, url: '', hash }));
  const machine = { memoryBytes: memoryGigabytes * 1e9, freeDiskBytes: () => Promise.resolve(0) };
  return chooseVariant('acme/tiny', findVariants(files), selector, machine);
}

test.each([
  [128, 'Q8_0'],
  [16, 'UD-Q4_K_XL'],
  [13, 'Q4_K_M'],
  // Q4_K_M would, without its projector.
  [11.5, 'Q3_K_M'],
  [8, 'Q3_K_M'],
])('with %d GB of memory, the best that fits is %s', (memory, selector) => {
  expect(choose(REPO, null, memory).selector).toBe(selector);
});

test('says with numbers when nothing fits', () => {
  expect(() => choose(REPO, null, 4)).toThrow(
    'Even as Q3_K_M, acme/tiny needs about 5.7 GB of memory, and this computer has 4.0 GB.',
  );
});

test('takes full precision when there is nothing else', () => {
  expect(choose({ 'a-f32.gguf': 4, 'a-f16.gguf': 2 }, null).selector).toBe('F16');
});

test('finds a quantisation in any case, by its folder, or by the name of any part', () => {
  expect(choose(REPO, 'q4_k_m').path).toBe('Tiny-9B-Q4_K_M.gguf');
  expect(choose(REPO, 'BF16')).toMatchObject({ path: 'BF16/Tiny-9B-00001-of-00002.gguf', bytes: 18e9 });
  expect(choose(REPO, 'BF16/Tiny-9B-00002-of-00002.gguf').selector).toBe('BF16');
});

test('lists what there is, without companions, when the quantisation is missing', () => {
  expect(() => choose(REPO, 'F16')).toThrow(
    'acme/tiny has no F16. It has Q3_K_M (4.7 GB), Q4_K_M (5.7 GB), UD-Q4_K_XL (6.0 GB), Q8_0 (9.5 GB), UD-Q8_K_XL (13 GB), BF16 (18 GB).',
  );
});

test('asks which model is meant when two share a quantisation', () => {
  const repo = { 'base-Q8_0.gguf': 1, 'chat-Q8_0.gguf': 2 };
  expect(() => choose(repo, 'Q8_0')).toThrow('base-Q8_0.gguf (1.0 GB), chat-Q8_0.gguf (2.0 GB)');
  expect(choose(repo, 'base-Q8_0.gguf').selector).toBe('base-Q8_0.gguf');
});

test('downloads a model once when it is there both whole and split', () => {
  const repo = { 'a-q8_0-00001-of-00002.gguf': 1, 'a-q8_0-00002-of-00002.gguf': 1, 'a-q8_0.gguf': 2 };
  expect(choose(repo, 'Q8_0').files.map(({ path }) => path)).toEqual(['a-q8_0.gguf']);
});
