import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { appendParts } from '../../contract/parts.ts';
import * as limits from '../../main/engine/process/formats/held-text.ts';
import { reasoningMarkersFor, ReasoningSplitter } from '../../main/engine/process/formats/reasoning.ts';
import { StopStrings } from '../../main/engine/process/formats/reply/stop-strings.ts';
import { SYNTAXES } from '../../main/engine/process/formats/tools/syntaxes.ts';
import { JsonNesting } from '../../main/support/json-nesting.ts';
import { FULL } from '../support/full.ts';
import { parserOf, WRITERS } from './support/calls.ts';

const RUNS = { seed: 8, numRuns: FULL ? 3000 : 100 };

const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });
const madeOf = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units) });

/** In pieces of so many whole characters, as the decoder gives them. */
function cut(text: string, lengths: number[]) {
  const characters = [...text];
  const pieces: string[] = [];
  while (characters.length > 0)
    pieces.push(characters.splice(0, lengths[pieces.length % lengths.length]).join(''));
  return pieces;
}

function readCalls(title: string, pieces: string[]) {
  const parser = parserOf(title);
  const outputs = pieces.map((piece) => parser.push(piece));
  const content = outputs.map((output) => output.content).join('') + parser.end();
  const calls = outputs.reduce((parts, output) => appendParts(parts, output.calls), []);
  return { content, calls: calls.map((call) => call.arguments) };
}

describe('stop strings', () => {
  it('that overlap one another and themselves never get out, and cost no other text', async () => {
    const stops = fc.array(madeOf('a', 'b', '😀').filter(Boolean), { maxLength: 4 });
    await fc.assert(
      fc.property(madeOf('a', 'b', '😀', 'aab'), stops, sizes, (text, list, lengths) => {
        const stopper = new StopStrings(list);
        const given =
          cut(text, lengths)
            .map((piece) => stopper.push(piece))
            .join('') + stopper.end();
        expect(list.filter((stop) => given.includes(stop))).toEqual([]);
        if (stopper.found === undefined) expect(given).toBe(text);
        else expect(text.startsWith(given + stopper.found)).toBe(true);
      }),
      RUNS,
    );
  });

  it('are taken up to their limits, and refused past them', () => {
    const most = Array<string>(limits.MOST_STOPS).fill('x'.repeat(limits.LONGEST_STOP));
    expect(new StopStrings(most).push('xy')).toBe('xy');
    for (const stops of [[...most, 'x'], [`${most[0]}x`]])
      expect(() => new StopStrings(stops)).toThrow('at most 1,024 texts of 1,024 characters');
  });
});

describe('reasoning', () => {
  it.each([
    '<|channel|>analysis',
    '<|channel>',
    '[THINK]',
    '<seed:think>',
    '<mm:think>',
    '<|START_THINKING|>',
  ])('in the format of %s comes apart from the answer wherever it is cut', async (template) => {
    const markers = reasoningMarkersFor(template);
    const words = madeOf(' ', '\n', 'é', `${markers.close.slice(0, -1)}.`, markers.open.slice(0, 4));
    await fc.assert(
      fc.property(words, words, sizes, (thought, answer, lengths) => {
        const splitter = new ReasoningSplitter(markers, '');
        const pieces = cut(markers.open + thought + markers.close + answer, lengths);
        const parts = [...pieces.map((piece) => splitter.push(piece)), splitter.end()];
        expect(parts.map(({ reasoning }) => reasoning).join('')).toBe(thought.trim());
        expect(parts.map(({ content }) => content).join('')).toBe(answer.trimStart());
      }),
      RUNS,
    );
  });

  it.each(['', '<think>so'])('that is blank without end after "%s" is refused', (start) => {
    const splitter = new ReasoningSplitter(reasoningMarkersFor(''), '');
    splitter.push(start + ' '.repeat(limits.MOST_HELD));
    expect(() => splitter.push('\n')).toThrow('over 65,536 characters of blank');
  });
});

describe.each(Object.entries(WRITERS))('a tool call of %s', (title, write) => {
  it('gives back any arguments, wherever it is cut', async () => {
    const text = madeOf(
      '"',
      '\\',
      '{',
      '}',
      '[',
      ':',
      ',',
      '\n',
      '<',
      '|',
      '</parameter',
      '</tool_call>',
      '😀',
    );
    await fc.assert(
      fc.property(fc.record({ text, data: fc.array(fc.jsonValue()) }), sizes, (values, lengths) => {
        const { content, calls } = readCalls(title, cut(`Saving. ${write(values)}`, lengths));
        expect([content, calls.map((json) => JSON.stringify(JSON.parse(json)))]).toEqual([
          'Saving.',
          [JSON.stringify(values)],
        ]);
      }),
      RUNS,
    );
  });

  it('is refused past its limits on length and nesting, and no sooner', () => {
    const read = (text: string, depth: number) => () =>
      readCalls(title, [write({ text, data: JSON.parse('['.repeat(depth) + ']'.repeat(depth)) })]);
    expect(read('['.repeat(limits.LONGEST_CALL - 1000), limits.DEEPEST_CALL - 1)().calls).toHaveLength(1);
    expect(read('x'.repeat(limits.LONGEST_CALL), 1)).toThrow('1,000,000 characters in one tool call');
    expect(read('', limits.DEEPEST_CALL)).toThrow('128 levels of nesting');
    const stray = write({ text: '', data: [] }) + 'x'.repeat(limits.MOST_HELD);
    expect(() => readCalls(title, [stray])).toThrow('blank or stray text');
  });
});

it.each(SYNTAXES)('a jumble of the markers of $title reads the same wherever it is cut', async (syntax) => {
  const parts = [
    ...syntax.openers('save'),
    ...syntax.tags,
    ...Object.values(WRITERS).map((write) => write({ text: 'a', data: [] })),
  ];
  await fc.assert(
    fc.property(madeOf(...parts, 'save', ' ', '\n', '{', '}', '"'), sizes, (text, lengths) => {
      expect(readCalls(syntax.title, cut(text, lengths))).toEqual(readCalls(syntax.title, [text]));
    }),
    RUNS,
  );
});

it('the nesting of JSON is measured as a parser would find it', async () => {
  const depthOf = (value: unknown) =>
    value !== null && typeof value === 'object' ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
  await fc.assert(
    fc.property(fc.jsonValue({ depthSize: 'medium' }), fc.nat(4), sizes, (value, limit, lengths) => {
      const nesting = new JsonNesting(limit);
      const exceeded = cut(JSON.stringify(value), lengths).some((piece) => nesting.exceededBy(piece));
      expect(exceeded).toBe(depthOf(value) > limit);
    }),
    RUNS,
  );
});
