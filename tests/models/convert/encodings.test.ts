import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  decode,
  encode,
  encodedBytes,
  type TargetType,
} from '../../../main/models/convert/formats/encodings.ts';
import { present } from './support/present.ts';
import { SAMPLES } from './support/samples.ts';

function encoded(type: TargetType, values: ArrayLike<number>) {
  const bytes = new Uint8Array(encodedBytes(type, values.length));
  return encode(type, Float32Array.from(values), bytes) ? new DataView(bytes.buffer) : undefined;
}

const block = (...values: number[]) => [...values, ...new Array(32 - values.length).fill(0)];
const codesOf = (view: DataView, index = 0) => [...new Int8Array(view.buffer, 34 * index + 2, 32)];

/** Blocks at every scale, from below F16's smallest number to beyond its largest. */
const blocks = fc.array(
  fc
    .tuple(
      fc.array(fc.integer({ min: -(2 ** 24), max: 2 ** 24 }), { minLength: 32, maxLength: 32 }),
      fc.integer({ min: -50, max: -2 }),
    )
    .map(([integers, exponent]) => integers.map((integer) => integer * 2 ** exponent)),
  { minLength: 1, maxLength: 4 },
);

describe('Q8_0', () => {
  test('rounds halves away from zero', () => {
    const view = present(encoded('Q8_0', block(127, 0.5, -0.5, 1.5, 2.5, -2.5, 0.49999997, -127)));
    expect(view.getFloat16(0, true)).toBe(1);
    expect(codesOf(view)).toEqual(block(127, 1, -1, 2, 3, -3, 0, -127));
  });

  test.each([0, 1e-44])('writes a block whose largest value is %d as zeros', (value) => {
    expect(new Uint8Array(present(encoded('Q8_0', block(value))).buffer)).toEqual(new Uint8Array(34));
  });

  test('equals its definition, and stays within half a step of each value', async () => {
    await fc.assert(
      fc.property(blocks, (all) => {
        const view = present(encoded('Q8_0', all.flat()));
        for (const [index, values] of all.entries()) {
          const step = Math.fround(Math.max(...values.map(Math.abs)) / 127);
          const scaled = values.map((value) => (step ? Math.fround(value * Math.fround(1 / step)) : 0));
          const codes = codesOf(view, index);
          expect(view.getFloat16(34 * index, true)).toBe(Math.f16round(step));
          expect(codes).toEqual(scaled.map((value) => (Math.sign(value) * Math.round(Math.abs(value))) | 0));
          const errors = values.map((value, at) => Math.abs(codes[at] * step - value));
          expect(Math.max(...errors)).toBeLessThanOrEqual(0.5001 * step);
        }
      }),
      SAMPLES,
    );
  });
});

test('F16 rounds each value to the nearest, ties to even', async () => {
  const anyValue = fc.float({ min: -65504, max: 65504, noNaN: true });
  const tie = fc
    .tuple(fc.nat(4095), fc.integer({ min: -26, max: 3 }))
    .map(([integer, exponent]) => integer * 2 ** exponent);
  await fc.assert(
    fc.property(fc.array(fc.oneof(anyValue, tie)), (values) => {
      expect([...new Float16Array(present(encoded('F16', values)).buffer)]).toEqual(
        values.map(Math.f16round),
      );
    }),
    SAMPLES,
  );
});

test.each(['Q8_0', 'F16', 'F32'] as const)(
  '%s refuses NaN and infinity wherever they stand',
  async (type) => {
    await fc.assert(
      fc.property(blocks, fc.nat(), fc.constantFrom(NaN, Infinity, -Infinity), (all, place, bad) => {
        const values = all.flat().map((value) => value / 256);
        expect(encoded(type, values)).toBeDefined();
        expect(encoded(type, values.with(place % values.length, bad))).toBeUndefined();
      }),
      SAMPLES,
    );
  },
);

test.each([
  ['F16', 65_519, 65_520],
  ['Q8_0', 65_504 * 127, 65_520 * 127],
] as const)('%s takes %d and refuses %d', (type, largest, tooLarge) => {
  expect(encoded(type, block(-largest))).toBeDefined();
  expect(encoded(type, block(-tooLarge))).toBeUndefined();
});

test('every F16 and BF16 bit pattern decodes to its value', () => {
  const patterns = Uint16Array.from({ length: 2 ** 16 }, (_, bits) => bits);
  const values = new Float32Array(patterns.length);
  decode('F16', new Uint8Array(patterns.buffer), values);
  expect([...values]).toEqual([...new Float16Array(patterns.buffer)]);
  decode('BF16', new Uint8Array(patterns.buffer), values);
  expect([...values]).toEqual([
    ...new Float32Array(Uint32Array.from(patterns, (bits) => bits * 2 ** 16).buffer),
  ]);
});
