import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { beforeEach, expect, test } from 'vitest';
import { readPieces, readSafetensors } from '../../../main/models/convert/formats/safetensors.ts';
import { transcode } from '../../../main/models/convert/transcode.ts';
import { seededValues } from '../../support/random-model-values.ts';
import { present } from './support/present.ts';
import { headerOf, type RawTensor, safetensorsOf, toBytes } from './support/safetensors.ts';
import { SAMPLES } from './support/samples.ts';
import { scratch } from './support/scratch.ts';

let path: string;
beforeEach(() => {
  path = join(scratch(), 'model.safetensors');
});

function read(bytes: Uint8Array | string) {
  writeFileSync(path, bytes);
  return readSafetensors(path);
}

const tensorSets = fc
  .uniqueArray(
    fc.record({
      name: fc.string({ unit: 'grapheme' }),
      dtype: fc.constantFrom('BF16', 'F16', 'F32'),
      shape: fc.array(fc.nat(5), { minLength: 1, maxLength: 3 }),
    }),
    { selector: ({ name }) => name, minLength: 1, maxLength: 5 },
  )
  .map(
    (all) =>
      new Map<string, RawTensor>(
        all.map(({ name, dtype, shape }) => [
          name,
          { dtype, shape, bytes: toBytes(dtype, seededValues(name, shape)) },
        ]),
      ),
  );

test('reads back what was written, in any header order and piece size', async () => {
  await fc.assert(
    fc.property(tensorSets, fc.integer({ min: 1, max: 64 }), (tensors, pieceBytes) => {
      const found = read(
        safetensorsOf(tensors, Object.fromEntries(Object.entries(headerOf(tensors)).reverse())),
      );
      const copies = [...found].map(([name, stored]) => {
        const bytes = new Uint8Array([...readPieces(stored, pieceBytes).flatMap((piece) => [...piece])]);
        return [name, { dtype: stored.type, shape: stored.shape, bytes }] as const;
      });
      expect(new Map(copies)).toEqual(tensors);
    }),
    SAMPLES,
  );
});

test('refuses a file cut anywhere', async () => {
  await fc.assert(
    fc.property(tensorSets, fc.nat(), (tensors, cut) => {
      const file = safetensorsOf(tensors);
      expect(() => read(file.subarray(0, cut % file.length))).toThrow(
        /^model\.safetensors is damaged: .*short/,
      );
    }),
    SAMPLES,
  );
});

test('refuses a header in which one offset is wrong', async () => {
  await fc.assert(
    fc.property(
      tensorSets,
      fc.nat(),
      fc.nat(1),
      fc.integer().filter(Boolean),
      (tensors, which, side, error) => {
        const header = headerOf(tensors);
        Object.values(header)[which % tensors.size].data_offsets[side] += error;
        expect(() => read(safetensorsOf(tensors, header))).toThrow(/model\.safetensors/);
      },
    ),
    SAMPLES,
  );
});

test('with any byte changed, names the file in its error or stays within it', async () => {
  await fc.assert(
    fc.property(tensorSets, fc.nat(), fc.nat(255), (tensors, place, byte) => {
      const file = safetensorsOf(tensors);
      file[place % file.length] = byte;
      let found;
      try {
        found = read(file);
      } catch (error) {
        expect(String(error)).toContain('model.safetensors');
        return;
      }
      expect(Math.max(...found.values().map(({ offset, byteLength }) => offset + byteLength))).toBe(
        file.length,
      );
    }),
    SAMPLES,
  );
});

const pair = new Map(
  ['a', 'b'].map((name) => [name, { dtype: 'F32', shape: [2], bytes: new Uint8Array(8) }]),
);
const { a, b } = headerOf(pair);

test.each([
  ['a web page', '<!doctype html><title>Sign in</title>', 'it is not a safetensors file'],
  ['a Git LFS pointer', 'version https://git-lfs.github.com/spec/v1\n', 'git lfs pull'],
  ['an oversized header', Buffer.from('0000000001000000', 'hex'), 'header is too large'],
  ['a download that is still all zeros', Buffer.alloc(64), 'header is not JSON'],
  ['a header that is a list', safetensorsOf(pair, []), 'model.safetensors is not usable'],
  ['overlapping tensors', safetensorsOf(pair, { a, b: a }), 'b does not start where'],
  [
    'a shape too large for its bytes',
    safetensorsOf(pair, { a, b: { ...b, shape: [2 ** 40, 2 ** 40] } }),
    'size of b',
  ],
  ['bytes that no tensor owns', safetensorsOf(pair, { a }), '8 bytes after its last tensor'],
  [
    '8-bit weights',
    safetensorsOf(pair, { a, b: { ...b, dtype: 'F8_E4M3' } }),
    'b in model.safetensors is stored as F8_E4M3',
  ],
])('refuses %s', (_, bytes, cause) => {
  expect(() => read(bytes)).toThrow(cause);
});

test('notices a file that shrinks while it is read', () => {
  const stored = present(read(safetensorsOf(pair)).get('b'));
  truncateSync(path, stored.offset + 4);
  expect(() => [...readPieces(stored, 4)]).toThrow('became shorter');
});

test('a large tensor passes through one small buffer', () => {
  const shape = [4097, 4096];
  const tensor = { dtype: 'BF16', shape, bytes: new Uint8Array(2 * shape[0] * shape[1]) };
  const stored = present(read(safetensorsOf(new Map([['large', tensor]]))).get('large'));
  const pieces = [
    ...transcode(
      { source: 'large', target: 'large', stored, type: 'F16', headRows: undefined },
      () => undefined,
    ),
  ];
  expect(pieces.reduce((sum, { length }) => sum + length, 0)).toBe(stored.byteLength);
  expect(new Set(pieces.map(({ buffer }) => buffer)).size).toBe(1);
  expect(pieces[0].buffer.byteLength).toBeLessThan(2 ** 20);
});
