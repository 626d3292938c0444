import { describe, expect, test } from 'vitest';
import type { Cell } from '../../../contract/canvas.ts';
import { parseTemplate } from '../../../contract/template.ts';
import { takesSpace } from '../../../main/engine/process/text/canvas/word-spacing.ts';
import { gap, openInProcess, text } from '../../support/denoiser.ts';
import { GOLDEN_MODEL } from '../../support/diffusion-gemma.ts';
import { randomDiffusionModel } from '../../support/diffusion-models.ts';
import { EXACT } from '../../support/engine.ts';
import { realMaskedLm } from '../../support/real-model.ts';

const OPTIONS = { ...EXACT, contextLength: 256 };

const textOf = (cells: Cell[], state?: Cell['state']) =>
  cells.flatMap((cell) => (state === undefined || cell.state === state ? cell.text : [])).join('');

describe('stop strings', () => {
  test.for(['llada', 'block-qwen3', 'gemma'] as const)('%s: one in typed text cuts nothing', async (kind) => {
    const { ask } = await openInProcess(
      kind === 'gemma' ? GOLDEN_MODEL : await randomDiffusionModel(kind),
      OPTIONS,
    );
    const segments = [
      text('Dear Sam,\n\nHello'),
      gap(3),
      ...(kind === 'block-qwen3' ? [] : [text('\n\nYours')]),
    ];
    const plain = await ask([], { seed: 1 }, { segments });
    const reply = await ask([], { seed: 1 }, { segments, chat: { stop: ['\n\n', 'Sam'], max_tokens: 1 } });
    expect(reply.text).toBe(plain.text);
    expect(reply.cells).toEqual(plain.cells);
  });

  test('one that the model writes ends its gap, even across blocks, and the other gaps are filled', async () => {
    const { ask } = await openInProcess(await randomDiffusionModel('llada'), OPTIONS);
    const segments = [text('é'), gap(12), text('ü'), gap(6), text('ñ')];
    const [, first = '', second] =
      /^é(.*)ü(.*)ñ$/.exec((await ask('Hi', { block_length: 4 }, { segments })).text) ?? [];
    const stop = first.slice(1, 9);
    // No stop string is made of both the user's text and the model's.
    const chat = { stop: [stop, `ü${second?.[0]}`] };
    const reply = await ask('Hi', { block_length: 4 }, { segments, chat });
    expect(reply.text).toBe(`é${first.slice(0, first.indexOf(stop))}ü${second}ñ`);
    expect(textOf(reply.cells)).toBe(reply.text);
    expect(reply.deltas.map((delta) => delta.text).join('')).toBe(reply.text);
  });

  test('the cells of a free reply end where its text does', async () => {
    const { ask } = await openInProcess(await randomDiffusionModel('llada'), OPTIONS);
    const whole = await ask('Hello', { length: 16 });
    const reply = await ask('Hello', { length: 16 }, { chat: { stop: [whole.text.slice(5, 9)] } });
    expect(textOf(reply.cells)).toBe(reply.text);
  });
});

describe('real BERT', () => {
  const open = async () => {
    const { ask } = await openInProcess((await realMaskedLm()).path, { gpuLayers: 0, threads: 1 });
    return (template: string) => ask([], {}, { segments: parseTemplate(template) });
  };

  test('gives back every typed character, whatever its tokeniser makes of it', async () => {
    const fill = await open();
    for (const template of [
      '  [_]\n\n[_]\t\n',
      '[_] [_]\u200b[_]\u00ad',
      '\ufeffİSTANBUL Ǆ ﬁ cafe\u0301 😀👩‍👩‍👧,한국어  [_]\r\n中文 [MASK] [SEP] \0<think>',
    ]) {
      const reply = await fill(template);
      expect(textOf(reply.cells, 'pinned')).toBe(template.replaceAll('[_]', ''));
      expect(textOf(reply.cells)).toBe(reply.text);
    }
  });

  test('adds no stray space', async () => {
    const fill = await open();
    for (const [template, filled] of [
      ['He is a well-[_] author.', /^He is a well-known author\.$/],
      ['The ticket costs $[_] per person.', /^The ticket costs \$\d+ per person\.$/],
      ['I don[_][_] know what to say.', /^I don't know what to say\.$/],
      ['He is a well[_]known author.', /^He is a well-known author\.$/],
      ['She said "[_]" and left.', /^She said "\w+" and left\.$/],
    ] as const) {
      expect((await fill(template)).text).toMatch(filled);
    }
  });
});

test.for([
  'and|/|or',
  'me|@|example|.|com',
  'It is| 3|.|5| or| 1|,|000| at| 10|:|30|.| Then| 20|%|,| 30|%',
  'In| 1990|,| 20| came',
  'He said|,| "|go|"| and| left',
  "She wrote| '|no|'| twice",
  "the| dogs|'| bowls| and| John|'|s| hat",
  "l|'|eau",
  'a| (|small|)| “|fee|”| of| €|5',
  '#|1| in| the| u|.|s|.',
  '中|文|。|好',
  'salt| &| pepper',
])('WordPiece is spaced as %s', (spaced) => {
  const [first = '', ...words] = spaced.split('|').map((word) => word.trim());
  const written = words.reduce(
    (before, word, at) =>
      before + (takesSpace({ before, word, after: words[at + 1] ?? '' }) ? ' ' : '') + word,
    first,
  );
  expect(written).toBe(spaced.replaceAll('|', ''));
});

test('a template past a limit is refused before it is tokenised', async () => {
  const { ask } = await openInProcess(await randomDiffusionModel('llada'), OPTIONS);
  const refuse = (segments: ReturnType<typeof text>[]) => expect(ask([], {}, { segments })).rejects;
  await refuse(Array.from({ length: 2000 }, () => gap(65_536))).toThrow(
    /tokens in its gaps, and may have 65,536/,
  );
  await refuse(Array.from({ length: 20_000 }, () => gap(1))).toThrow(/texts and gaps, and may have 16,384/);
  await refuse([text('a'.repeat(600_000)), gap(1)]).toThrow(/characters, and may have 200,000/);
  await refuse([text('a'.repeat(20_000)), gap(1)]).toThrow(/20,000 characters does not fit/);
});
