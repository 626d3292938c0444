import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LoopGuard, MOST_HELD } from '../../main/engine/process/decode/rules/loop-guard.ts';
import { Repetition } from '../../main/engine/process/decode/rules/repetition.ts';
import { freeDrafters } from '../../main/engine/process/decode/speculation/free/free-drafters.ts';
import { parseGbnf } from '../../main/engine/process/formats/grammar/gbnf.ts';
import { networkOf } from '../../main/engine/process/formats/grammar/network.ts';
import { Vocabulary } from '../../main/engine/process/formats/vocabulary.ts';
import type { LoopWatch } from '../../main/engine/process/jobs/reply-job.ts';
import { repetitionAskedIn } from '../../main/engine/process/prepare/loop-watch.ts';
import { cpuLibrary } from '../support/denoiser.ts';
import { END_TOKEN, laughing } from '../support/looping.ts';
import { seededBytes } from '../support/random-blocks.ts';
import { realModel } from '../support/real-model.ts';
import { bytes, FREE_DRAFTS, openModel, startBatcher } from './support/batcher.ts';

const watching = (changes: Partial<LoopWatch> = {}, question = ''): LoopWatch => ({
  retracts: true,
  reasoning: null,
  ...repetitionAskedIn(question),
  ...changes,
});
const grammar = (gbnf: string, vocabulary: Vocabulary) => ({
  ...networkOf(parseGbnf(gbnf, vocabulary)),
  shownTokens: new Int32Array(),
  opening: new Uint8Array(),
});
const lines = (count: number, line: (number: number) => string) =>
  Array.from({ length: count }, (_, index) => `${line(index + 1)}\n`).join('');

test('a text that is rewound repeats itself just as one that was never longer', () => {
  const symbols = fc.array(fc.nat(2), { maxLength: 80, size: 'max' });
  fc.assert(
    fc.property(symbols, symbols, symbols, (kept, dropped, later) => {
      const [rewound, straight] = [new Repetition(2), new Repetition(2)];
      for (const symbol of [...kept, ...dropped]) rewound.push(symbol);
      rewound.rewind(kept.length);
      for (const symbol of later) rewound.push(symbol);
      for (const symbol of [...kept, ...later]) straight.push(symbol);
      expect([rewound.run, rewound.stretch(0)]).toEqual([straight.run, straight.stretch(0)]);
    }),
    { seed: 5, numRuns: 200 },
  );
});

describe('with a real tokeniser, the guard', async () => {
  await cpuLibrary();
  const vocabulary = new Vocabulary((await realModel()).path);
  /** What is left of a reply where the guard first steps in. */
  function kept(reply: string, question = '', changes?: Partial<LoopWatch>) {
    const guard = new LoopGuard(watching(changes, question), (token) => vocabulary.piece(token));
    const tokens = vocabulary.tokenize(reply);
    for (const token of tokens) {
      const loop = guard.push(token);
      if (loop) return vocabulary.spell(tokens.slice(0, loop.word));
    }
    return undefined;
  }
  const DOUBT = ' Wait, let me check that again.';
  const LINE = 'I will not talk in class.';

  test.each([
    ['a sentence', `That is all.${DOUBT.repeat(60)}`, `That is all.${DOUBT}`],
    [
      'a list that only counts on',
      lines(80, (item) => `${item}. A warm hat`),
      /^1\. A warm hat\n(.*\n){0,10}\d+\.$/,
    ],
    ['Chinese, between two characters', '长江是一条很长的河。'.repeat(40), '长江是一条很长的河。'],
    ['code, given longer', `\`\`\`\n${'total += price;\n'.repeat(200)}`, '```\ntotal += price;\n'],
  ])('goes back to where a loop began: %s', (_, reply, left) => {
    expect(kept(reply)).toEqual(typeof left === 'string' ? left : expect.stringMatching(left));
  });

  test('catches sentences that come back in no fixed order', async () => {
    const doubts = [DOUBT, ' Hmm, but that cannot be right at all.', ' So the answer must be the other one.'];
    const order = await fc.sample(fc.nat(2), { seed: 1, numRuns: 120, unbiased: true });
    expect(kept(order.map((index) => doubts[index]).join(''))?.length).toBeLessThan(600);
  });

  test('catches sums that come back in no fixed order, in the reasoning alone', async () => {
    const sums = [' So 17 * 3 = 51.', ' Wait, is x = 17?', ' But 51 / 3 = 17.', ' Hmm, (x + 1) = 18.'];
    const order = await fc.sample(fc.nat(3), { seed: 1, numRuns: 200, unbiased: true });
    const text = order.map((index) => sums[index]).join('');
    const reasoning = { open: '<think>', close: '</think>', opened: true };
    expect(kept(text, '', { reasoning })?.length).toBeLessThan(600);
    expect(kept(text)).toBeUndefined();
  });

  test.each([
    ['a table', lines(200, (row) => `| ${row} | free | free | free |`)],
    ['a truth table', lines(128, (row) => (row + 127).toString(2).replaceAll('', ' | '))],
    ['unrolled code', `\`\`\`c\n${'  *target++ = *source++;\n'.repeat(32)}`],
    ['a refrain', 'La la la, la-la-la-la, hold on\n'.repeat(14)],
    ['counting', lines(1500, String)],
    ['reasoning that gets on', lines(99, (n) => `Is 10007 divisible by ${n + 1}? No, it is not.`)],
    ['a drawing', `${'|__'.repeat(15)}|\n`.repeat(20)],
  ])('leaves %s alone', (_, reply) => {
    expect(kept(reply)).toBeUndefined();
  });

  test.each([
    'Promise to be quiet 150 times.',
    'Promise to be quiet, a hundred and fifty times.',
    'Promets-le cent cinquante fois.',
    '请写１５０遍。',
    `Andika "${LINE}" mara 150.`,
    `Repeat this for me: ${LINE}`,
  ])('leaves what was asked for: %s', (question) => {
    expect(
      kept(
        lines(150, () => LINE),
        question,
      ),
    ).toBeUndefined();
  });

  test.each([
    'Do not repeat yourself.',
    'What is 170 times 230?',
    'Solve 16x + 150 = 0 for the fox.',
    'Explique-le encore une fois.',
    '¿Por qué llueve a veces?',
    'Объясни ещё раз.',
  ])('takes no request for repetition from: %s', (question) => {
    expect(
      kept(
        lines(150, () => LINE),
        question,
      ),
    ).toBe(`${LINE}\n`);
  });

  test('keeps the rounds that were asked for, of a model that cannot stop', () => {
    expect(
      kept(
        lines(300, () => LINE),
        `Write "${LINE}" 50 times.`,
      ),
    ).toBe(lines(50, () => LINE));
  });

  test('lets a request for repetition excuse the answer, and not the reasoning', () => {
    const reasoning = { open: '<think>', close: '</think>', opened: true };
    const question = 'Say it 500 times.';
    expect(kept(`So.${DOUBT.repeat(60)}`, question, { reasoning })).toBe(`So.${DOUBT}`);
    expect(kept(`So.</think>${DOUBT.repeat(60)}`, question, { reasoning })).toBeUndefined();
  });
});

describe.each(['llama', 'gemma3', 'lfm2'] as const)('a loop on %s', async (architecture) => {
  const model = await openModel(architecture);
  const prompt = 'Say something. '.repeat(4);
  const settings = { ...laughing('o'), max_tokens: 600, top_logprobs: 1 };
  const STOPPED = 'ha oha oha oha ';

  /** What a reader is left with, who takes back what each cut says. */
  function drawsLeft(events) {
    const draws = [];
    for (const event of events) {
      if (event.type === 'draw') draws.push(event.draw);
      if (event.type === 'cut') draws.splice(event.length);
    }
    return draws;
  }
  const spell = (draws) => Buffer.from(draws.map(({ token }) => token)).toString();

  test('is tried three times, each as though the loop had never been, and then ends the reply', () => {
    const { ask, passes } = startBatcher(model);
    const { events, end } = ask({ prompt, turnBoundary: 50, settings, loops: watching() });
    const draws = drawsLeft(events);
    expect(spell(draws)).toBe(STOPPED);
    expect(end).toEqual({ type: 'end', reason: 'loop' });
    expect(events.filter(({ type }) => type === 'cut').map(({ givesUp }) => givesUp)).toEqual([
      false,
      false,
      false,
      true,
    ]);
    expect(passes.flat().filter(({ position }) => position === 0)).toHaveLength(1);
    // A model that goes back to checkpoints reads the reply again for the first cut alone.
    expect(passes.flat().filter(({ position }) => position === 50).length).toBeLessThanOrEqual(2);

    const fresh = startBatcher(model).ask({
      prompt: prompt + STOPPED.slice(0, -1),
      settings: { ...settings, max_tokens: 1 },
    });
    expect(draws.at(-1).logprobs.model.logprob).toBeCloseTo(
      drawsLeft(fresh.events)[0].logprobs.model.logprob,
      3,
    );
  });

  test('late in a reply is cut without reading all of that again', () => {
    const { ask, passes } = startBatcher(model);
    const opening = Array.from(seededBytes('opening', 600), (byte) =>
      String.fromCharCode(97 + (byte % 26)),
    ).join('');
    const constraint = grammar(`root ::= "${opening.replaceAll(/.{6}/g, '$& ')}" [a-z ]*`, model.vocabulary);
    const { events } = ask({
      prompt: 'Hi',
      turnBoundary: 1,
      settings: { ...settings, max_tokens: 1000 },
      constraint,
      loops: watching(),
    });
    expect(events.find(({ type }) => type === 'cut').length).toBeGreaterThan(690);
    expect(passes.flat().filter(({ position }) => position === 1).length).toBeLessThanOrEqual(1);
  });

  test('never reaches a reader who cannot take it back, with or without drafts', () => {
    for (const speculation of [undefined, { drafters: freeDrafters(model.context), costs: FREE_DRAFTS }]) {
      const { text } = startBatcher(model, { speculation }).ask({
        prompt,
        settings,
        loops: watching({ retracts: false }),
      });
      expect(text).toBe(STOPPED);
    }
  });
});

describe('beside the other rules, the guard', async () => {
  const model = await openModel('llama');
  const loops = watching({ retracts: false });
  const prompt = 'Hi';

  test('gives out what it held when the reply reaches its length', () => {
    const { text } = startBatcher(model).ask({
      prompt,
      settings: { ...laughing('o'), max_tokens: 90 },
      loops,
    });
    expect(text).toBe('ha '.repeat(30));
  });

  test('holds back only so much of a repetition that is allowed', () => {
    const { submit, step, replyTo } = startBatcher(model);
    const settings = { ...laughing('o'), max_tokens: 900 };
    const id = submit({ prompt, settings, loops: { ...loops, count: Infinity } });
    step(400);
    expect(replyTo(id).tokens).toHaveLength(400 - MOST_HELD);
  });

  test('stops where no other token is allowed', () => {
    const { logit_bias, ...others } = laughing('o');
    const banned = Array.from({ length: 259 }, (_, token) => [token, '-inf']);
    const settings = { ...others, logit_bias: { ...Object.fromEntries(banned), 104: 0 }, max_tokens: 900 };
    const { text, end } = startBatcher(model).ask({ prompt, settings, loops: watching({ retracts: false }) });
    expect([text, end]).toEqual([expect.stringMatching(/^h{1,500}$/), { type: 'end', reason: 'loop' }]);
  });

  test('lets a list that a format forces come to its end', async () => {
    const long = await openModel('llama', { length: 2048 });
    const item = JSON.stringify(JSON.stringify({ a: [1, 2], name: 'none' }));
    const constraint = grammar(`root ::= "[" ${item} ("," ${item})* "]"`, long.vocabulary);
    const settings = { temperature: 0, max_tokens: 1900, logit_bias: { [','.charCodeAt(0)]: 100 } };
    const { text, end } = startBatcher(long).ask({
      prompt,
      settings,
      constraint,
      loops,
      endTokens: [END_TOKEN],
    });
    expect(end).toEqual({ type: 'end', reason: 'end-token' });
    expect(JSON.parse(text.slice(0, -1)).at(-1)).toEqual({ a: [1, 2], name: 'none' });
  });

  test('keeps banned phrases out of the way that it takes', () => {
    const { logit_bias, ...others } = laughing('o');
    const settings = { ...others, logit_bias: { ...logit_bias, [END_TOKEN]: 210 }, max_tokens: 600 };
    const bans = { phrases: ['a o'], markers: [] };
    const { text } = startBatcher(model).ask({ prompt, settings, bans, loops, endTokens: [END_TOKEN] });
    expect(text).not.toContain('a o');
    expect(text.length).toBeLessThan(30);
  });

  test('gives the thinking budget back what it cut, and never cuts the marker that the budget wrote', () => {
    const closeTokens = [...bytes('</think>')];
    const think = (budget: number) => {
      const thinking = { budget, open: '<think>', close: '</think>', closeTokens, opened: true };
      return startBatcher(model).ask({
        prompt,
        settings: { ...laughing('o'), max_tokens: 600 },
        thinking,
        loops,
      }).text;
    };
    expect(think(300)).toBe('ha oha oha oha ');
    expect(think(30)).toMatch(/^(ha ){10}<\/think>[hao ]{1,20}$/);
  });
});
