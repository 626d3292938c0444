import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { applyFrame, mergeFrames, type Cell, type Frame } from '../../../contract/canvas.ts';
import { formatTemplate, joinSegments, parseTemplate } from '../../../contract/template.ts';

const text = (words: string) => ({ type: 'text' as const, text: words });
const gap = (tokens: number) => ({ type: 'gap' as const, tokens });

it.each([
  ['Paris is the [_] of [_12].', [text('Paris is the '), gap(1), text(' of '), gap(12), text('.')]],
  ['[_][_2]', [gap(3)]],
  ['__init__ [x] [_x] \\n', [text('__init__ [x] [_x] \\n')]],
  ['a \\[_] b', [text('a [_] b')]],
  ['C:\\\\[_]', [text('C:\\'), gap(1)]],
  ['', []],
])('reads the template %j', (template, segments) => {
  expect(parseTemplate(template)).toEqual(segments);
});

it.each(['[_0]', '[_65537]'])('names the impossible gap %s', (mark) => {
  expect(() => parseTemplate(`a ${mark}`)).toThrow(`The gap ${mark} must hold from 1 to 65,536 tokens.`);
});

it('reads back whatever it writes', async () => {
  const words = fc
    .array(fc.constantFrom('[', '_', ']', '[_]', '[_2]', '\\', '3', ' '))
    .map((parts) => text(parts.join('')));
  const segments = fc.array(fc.oneof(words, fc.integer({ min: 1, max: 20 }).map(gap)));
  const property = fc.property(segments, (given) => {
    expect(parseTemplate(formatTemplate(given))).toEqual(joinSegments(given));
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

it('merges frames into one that leaves the same cells', async () => {
  const change = fc.record({
    index: fc.nat(5),
    text: fc.string(),
    state: fc.constant('draft' as const),
    confidence: fc.constant(1),
  });
  const frame = fc
    .array(change)
    .map((changes): Frame => ({ step: 0, size: 6, changes, accepted: 0, entropy: null, elapsedMs: 0 }));
  const property = fc.property(fc.array(frame, { minLength: 1 }), (frames) => {
    expect(applyFrame([], frames.reduce(mergeFrames))).toEqual(frames.reduce<Cell[]>(applyFrame, []));
  });
  await fc.assert(property, { seed: 1 });
});
