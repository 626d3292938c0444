import assert from 'node:assert';
import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { encodeFrame, frameReader } from '../../../main/engine/protocol/wire.ts';
import { startEngine } from '../../support/engine.ts';
import { randomModel } from '../../support/random-model.ts';

// Main as a packaged Electron runs it.
vi.mock('node:child_process', async (original) => ({
  ...(await original<object>()),
  fork: () => {
    throw new Error('child_process.fork() is not supported when the runAsNode fuse is disabled');
  },
}));

function read(...chunks: Buffer[]) {
  const messages: unknown[] = [];
  chunks.forEach(frameReader((message) => messages.push(message)));
  return messages;
}

const codeUnit = fc.oneof(fc.nat(0xffff), fc.integer({ min: 0xd800, max: 0xdfff }));
const text = fc.string({ unit: codeUnit.map((unit) => String.fromCharCode(unit)) });
const { anyMessage } = fc.letrec((tie) => ({
  anyMessage: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(undefined, null, true, Infinity, -Infinity, NaN, -0, 'undefined', 'Buffer'),
    fc.double(),
    text,
    fc.oneof(fc.int8Array(), fc.uint8Array(), fc.int16Array(), fc.uint16Array(), fc.uint32Array()),
    fc.oneof(fc.float32Array(), fc.float64Array()),
    fc.int32Array().map((array) => array.subarray(1)),
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
    fc.array(tie('anyMessage')),
    fc
      .array(fc.tuple(fc.oneof(text, fc.constantFrom('__proto__', 'length', '0')), tie('anyMessage')))
      .map(Object.fromEntries),
  ),
}));

test('any messages arrive as they were sent, wherever the pipe cuts them', () => {
  fc.assert(
    fc.property(fc.array(anyMessage), fc.array(fc.nat()), (messages, cuts) => {
      const stream = Buffer.concat(messages.map(encodeFrame));
      const ends = cuts.map((cut) => cut % (stream.length + 1)).sort((a, b) => a - b);
      const chunks = [0, ...ends].map((start, index) => stream.subarray(start, ends[index]));
      assert.deepStrictEqual(read(...chunks), messages);
    }),
    { numRuns: 300 },
  );
});

test('a frame is laid out as documented, with its bytes as they are', () => {
  const json =
    '[{"text":"é\\ud800","bias":null,"image":null},[["bias"],"-Infinity"],[["image"],"Uint8Array",2]]';
  const header = Buffer.of(Buffer.byteLength(json), 0, 0, 0, 2, 0, 0, 0);
  const frame = encodeFrame({ text: 'é\ud800', bias: -Infinity, image: Uint8Array.of(0xff, 0) });
  expect(frame).toEqual(Buffer.concat([header, Buffer.from(json), Buffer.of(0xff, 0)]));
  expect(read(...Array.from(frame, (byte) => Buffer.of(byte)))).toEqual(read(frame));
});

test.each([new Map(), new Date(), new ArrayBuffer(1), 1n, () => 1])(
  '%s is refused, by its place',
  (value) => {
    expect(() => encodeFrame({ input: [value] })).toThrow('at input.0 cannot cross');
  },
);

test('the engine answers a main that runs in a packaged Electron', async () => {
  const { ask } = startEngine(await randomModel('llama'));
  expect((await ask('Hi \ud800', { logit_bias: { 5: '-inf' } })).tokens).toHaveLength(16);
});
