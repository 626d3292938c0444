import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { appendParts, textOf } from '../../../../contract/parts.ts';
import { reasoningMarkersFor } from '../../../../main/engine/process/formats/reasoning.ts';
import { PLAIN_START, ReplyText } from '../../../../main/engine/process/formats/reply/reply-text.ts';
import { FULL } from '../../../support/full.ts';

const RUNS = { seed: 2, numRuns: FULL ? 20_000 : 500 };

/** Streams pieces as tokens. Those that start with `<|` are control tokens. */
function stream(
  pieces: (string | number[])[],
  { stop = [] as string[], promptEnd = '', template = '' } = {},
) {
  const vocabulary = {
    piece: (token: number) => Buffer.from(pieces[token] as string),
    isControl: (token: number) => String(pieces[token]).startsWith('<|'),
  };
  const text = new ReplyText(vocabulary, stop, {
    ...PLAIN_START,
    markers: reasoningMarkersFor(template),
    promptEnd,
  });
  const deltas = [...pieces.map((_, token) => text.push(token)), text.end()];
  expect(deltas.reduce(appendParts, [])).toEqual(text.parts);
  const [content, reasoning] = [textOf(text.parts), textOf(text.parts, 'reasoning')];
  expect(text.length).toBe(content.length + reasoning.length);
  return { content, reasoning, deltas: deltas.map((parts) => textOf(parts)), stopped: text.stopped };
}

describe('characters', () => {
  test('one that is split over tokens arrives whole', () => {
    const { deltas } = stream([[0x61, 0xf0, 0x9f], [0x98], [0x80, 0x62]]);
    expect(deltas).toEqual(['a', '', '😀b', '']);
  });

  test('half of one at the end is dropped', () => {
    expect(stream([[0x61, 0xf0, 0x9f]]).content).toBe('a');
  });

  test('a control token is not text', () => {
    expect(stream(['a', '<|pad|>', 'b']).content).toBe('ab');
  });
});

describe('stop strings', () => {
  test('one that is split over tokens is never sent', () => {
    expect(stream(['ok E', 'N', 'D!'], { stop: ['END'] })).toMatchObject({
      deltas: ['ok ', '', '', ''],
      stopped: true,
    });
  });

  test('a false start is released at the end', () => {
    expect(stream(['ok E', 'N'], { stop: ['END'] })).toMatchObject({ content: 'ok EN', stopped: false });
  });

  test('the earliest in a piece wins', () => {
    expect(stream(['one two three'], { stop: ['three', 'two'] }).content).toBe('one ');
  });

  test('they apply to the answer, and not to the reasoning or the space after it', () => {
    const pieces = ['<think>', 'a END\n\n', '<|user|>', 'b', '</think>', '\n\n', 'Four.', '\n\n', 'More'];
    expect(stream(pieces, { stop: ['END', '\n\n', '<|user|>'] })).toMatchObject({
      reasoning: 'a END\n\nb',
      content: 'Four.',
      stopped: true,
    });
  });

  test('none matches in or across text that the request gave', () => {
    const pieces = ['\n\n', 'a\n', '\nb\n', '\nc', '\n\nd'];
    const vocabulary = { piece: (token: number) => Buffer.from(pieces[token] ?? ''), isControl: () => false };
    const text = new ReplyText(vocabulary, ['\n\n'], { ...PLAIN_START, markers: reasoningMarkersFor('') });
    for (const token of pieces.keys()) text[token === 0 || token === 2 ? 'pushGiven' : 'push'](token);
    expect([textOf(text.parts), text.stopped]).toEqual(['\n\na\n\nb\n\nc', true]);
  });

  test('one may be a control token', () => {
    expect(stream(['a', '<|user|>', 'b'], { stop: ['<|user|>'] })).toMatchObject({
      content: 'a',
      stopped: true,
    });
  });
});

describe('reasoning', () => {
  test('already opened by the template', () => {
    expect(stream(['hm</th', 'ink>4'], { promptEnd: 'assistant\n<think>' })).toMatchObject({
      reasoning: 'hm',
      content: '4',
    });
  });

  test('opened by the model, without the white space around the markers', () => {
    const reply = stream(['\n<th', 'ink>\n', 'a\n', '\nb\n', '</think>', '\n\n', '4']);
    expect(reply).toMatchObject({ reasoning: 'a\n\nb', content: '4' });
  });

  test('already closed by the template', () => {
    expect(stream(['4'], { promptEnd: '<think>\n\n</think>\n\n' })).toMatchObject({
      reasoning: '',
      content: '4',
    });
  });

  test('cut off before it closes', () => {
    expect(stream(['<think>a</th'])).toMatchObject({ reasoning: 'a</th', content: '' });
  });

  test('an answer that mentions the marker keeps it', () => {
    expect(stream(['Use <think>', ' and </think>.']).content).toBe('Use <think> and </think>.');
    expect(stream(['  <t', 'able>']).content).toBe('  <table>');
  });

  test("gpt-oss's channels, with and without reasoning", () => {
    const template = '<|channel|>analysis<|message|>';
    const final = ['<|channel|>', 'final', '<|message|>', '4'];
    const analysis = ['<|channel|>', 'analysis', '<|message|>', 'hm', '<|end|>', '<|start|>', 'assistant'];
    expect(stream([...analysis, ...final], { template })).toMatchObject({ reasoning: 'hm', content: '4' });
    expect(stream(final, { template })).toMatchObject({ reasoning: '', content: '4' });
  });
});

test('the result does not depend on where tokens split the bytes', async () => {
  const fragment = fc.constantFrom(
    '<think>',
    '</think>',
    '</th',
    'END',
    'EN',
    'E',
    ' ',
    '\n',
    'a',
    'é',
    '😀',
  );
  await fc.assert(
    fc.property(
      fc.array(fragment, { maxLength: 12 }),
      fc.array(fc.integer({ min: 1, max: 5 }), { minLength: 1 }),
      (fragments, sizes) => {
        const text = fragments.join('');
        const bytes = [...Buffer.from(text)];
        const pieces: number[][] = [];
        while (bytes.length > 0) pieces.push(bytes.splice(0, sizes[pieces.length % sizes.length]));

        const fenced = /^\s*<think>(.*?)(?:<\/think>(.*))?$/s.exec(text);
        const answer = fenced ? (fenced[2]?.trimStart() ?? '') : text;
        expect(stream(pieces, { stop: ['END'] })).toMatchObject({
          reasoning: fenced?.[1]?.trim() ?? '',
          content: answer.split('END')[0],
          stopped: answer.includes('END'),
        });
      },
    ),
    RUNS,
  );
});
