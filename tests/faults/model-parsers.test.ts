import { readFileSync, truncateSync } from 'node:fs';
import { dirname } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { checkGguf } from '../../main/gguf/check.ts';
import { headerIn } from '../../main/gguf/header.ts';
import { readJson } from '../../main/models/convert/formats/files.ts';
import { typed, writeGguf } from '../../main/models/convert/formats/gguf-writer.ts';
import { readSafetensors } from '../../main/models/convert/formats/safetensors.ts';
import { safetensorsOf } from '../models/convert/support/safetensors.ts';
import { fileWith } from '../models/fixtures.ts';
import { FULL } from '../support/full.ts';

const nested = (depth: number) => JSON.parse('['.repeat(depth) + ']'.repeat(depth));
const u32 = (value: number) => Buffer.from(new Uint32Array([value]).buffer);
const u64 = (value: number) => Buffer.from(new BigUint64Array([BigInt(value)]).buffer);

describe('a GGUF header', () => {
  it('gives back any keys and tensors, and of any part of itself asks for more', async () => {
    const name = fc.string({ unit: 'grapheme', minLength: 1 }).map((text) => `a.${text}`);
    const value = fc.oneof(
      fc.string({ unit: 'grapheme' }).map(typed.string),
      fc.integer().map(typed.int32),
      fc.nat().map(typed.uint32),
      fc.float({ noNaN: true }).map(typed.float32),
      fc.array(fc.string()).map(typed.strings),
      fc.array(fc.integer()).map(typed.int32s),
    );
    const shapes = fc.dictionary(
      name,
      fc.array(fc.integer({ min: 1, max: 5 }), { minLength: 1, maxLength: 4 }),
    );
    const path = fileWith('a.gguf', '');
    await fc.assert(
      fc.property(fc.dictionary(name, value), shapes, fc.nat(), (metadata, shapeByName, cut) => {
        const tensors = Object.entries(shapeByName).map(([name, shape], index) => {
          const values = new Float32Array(shape.reduce((product, length) => product * length)).fill(index);
          return { name, shape, type: 'F32' as const, pieces: [Buffer.from(values.buffer)] };
        });
        writeGguf(path, metadata, tensors);
        const bytes = readFileSync(path);
        const header = headerIn(bytes, bytes.length);

        const single = Object.entries(metadata).filter(([, { value }]) => !Array.isArray(value));
        expect(header.metadata).toEqual(new Map(single.map(([key, { value }]) => [key, value])));
        const found = header.tensors.map(({ name, offset, elements }) => [
          name,
          bytes.subarray(header.dataOffset + offset).subarray(0, 4 * elements),
        ]);
        expect(found).toEqual(tensors.map(({ name, pieces }) => [name, pieces[0]]));
        expect(
          headerIn(bytes.subarray(0, cut % Math.max(24, header.dataOffset - 32)), bytes.length),
        ).toBeNull();
      }),
      { seed: 8, numRuns: FULL ? 1000 : 40 },
    );
  });

  const array = (type: number, length: number) => [
    u64(0),
    u64(1),
    u64(1),
    Buffer.from('k'),
    u32(9),
    u32(type),
    u64(length),
  ];

  it.each([
    ['65,537 tensors', [u64(65_537), u64(0)], 'more entries than any model has'],
    ['65,537 keys', [u64(0), u64(65_537)], 'more entries than any model has'],
    ['more numbers than fit in 256 MiB', array(4, 2 ** 26), 'a length that no model has'],
    ['more strings than fit in 256 MiB', array(8, 2 ** 25 + 1), 'a length that no model has'],
    ['a list of lists', array(9, 1), 'a value of type 9'],
    ['a tensor of five dimensions', [u64(1), u64(0), u64(1), Buffer.from('t'), u32(5)], '5 dimensions'],
  ])('is refused from its first bytes if it claims %s', async (_, fields, cause) => {
    const start = Buffer.concat([Buffer.from('GGUF'), u32(3), ...fields]);
    expect(() => headerIn(start, 300e6)).toThrow(cause);
    await expect(checkGguf(fileWith('a.gguf', start))).rejects.toThrow(cause);
  });
});

describe('the files of a checkpoint', () => {
  it('safetensors: a header is read up to 16 MB and 64 levels', () => {
    const read = (metadata: unknown) => () =>
      readSafetensors(fileWith('a.safetensors', safetensorsOf(new Map(), { __metadata__: metadata })));
    const room = 16e6 - '{"__metadata__":""}'.length;
    expect([read('['.repeat(room))().size, read(nested(63))().size]).toEqual([0, 0]);
    expect(read('['.repeat(room + 1))).toThrow('its header is too large');
    expect(read(nested(64))).toThrow('a.safetensors is damaged: it nests more than 64 levels');
  });

  it('JSON: a file is read up to 128 MB and 64 levels', () => {
    const folderOf = (depth: number) => dirname(fileWith('config.json', JSON.stringify(nested(depth))));
    expect(readJson(folderOf(64), 'config.json')).toEqual(nested(64));
    expect(() => readJson(folderOf(65), 'config.json')).toThrow('nests more than 64 levels');
    const large = fileWith('tokenizer.json', '{}');
    truncateSync(large, 128e6 + 1);
    expect(() => readJson(dirname(large), 'tokenizer.json')).toThrow(
      'tokenizer.json cannot be read (it is over 128 MB)',
    );
  });
});
