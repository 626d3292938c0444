import { describe, expect, test } from 'vitest';
import { textOf, textParts } from '../../contract/parts.ts';
import { partingOf } from '../../renderer/compare/parting.ts';
import { runsOf } from '../../renderer/tokens/runs.ts';
import { randomModel } from '../support/random-model.ts';
import { eventually } from '../support/services.ts';
import { inspection } from './traces/support.ts';

const { chats, comparisons, inspect, library, model, presets } = await inspection(await randomModel('llama'));
const preset = (name: string, settings) =>
  presets.create({ name, settings: { max_tokens: 30, ignore_eos: true, ...settings } }).id;
const [warm, hot] = [preset('Warm', { temperature: 1 }), preset('Hot', { temperature: 5, min_p: 0 })];

async function compare(left, right, seed: number | null = -1) {
  comparisons.start({
    text: 'Hi',
    contenders: [
      { model, ...left },
      { model, ...right },
    ],
    seed,
  });
  await eventually(() => comparisons.latest.value.replies.every(({ status }) => status !== 'streaming'));
  return comparisons.latest.value;
}

describe('a comparison', () => {
  test('shares a seed unless told not to, so that only the settings part the replies', async () => {
    const [one, other] = (await compare({ preset: warm }, { preset: warm })).replies;
    expect(textOf(one.parts)).toHaveLength(30);
    expect(other).toMatchObject({
      parts: textParts(textOf(one.parts)),
      settings: { seed: one.settings.seed },
    });
    const apart = (await compare({ preset: warm }, { preset: warm }, null)).replies;
    expect(apart[0].settings.seed).not.toBe(apart[1].settings.seed);
    const [left, right] = (await compare({ preset: warm }, { preset: hot }, 7)).replies;
    expect(right).toMatchObject({ presetName: 'Hot', settings: { seed: 7, temperature: 5 } });
    expect(textOf(right.parts)).not.toBe(textOf(left.parts));
  });

  test('becomes a chat with that side’s preset, reply and trace', async () => {
    const { id, replies } = await compare({ preset: warm }, { preset: hot }, 7);
    const chatId = comparisons.keep(id, 1);
    expect(chats.get(chatId)).toMatchObject({
      preset: hot,
      messages: [{ parts: textParts('Hi') }, { parts: textParts(textOf(replies[1].parts)) }],
    });
    expect(chats.list.value[0].id).toBe(chatId);
    expect((await inspect(chatId)).overview().texts).toHaveLength(30);
    expect(() => comparisons.keep('older', 0)).toThrow(/newer comparison/);
  });

  test('of two models outlives the failure of one, and a refusal leaves it as it was', async () => {
    const { name } = await library.resolve(await randomModel('llama', { nanLogits: true }));
    const comparison = await compare({ model: name }, { preset: warm });
    expect(comparison.replies).toMatchObject([{ status: 'failed', model: name }, { status: 'length' }]);
    await expect(compare({}, { model: 'absent' })).rejects.toThrow(/absent/);
    expect(() => comparisons.start({ text: ' ', contenders: [{ model }, { model }], seed: -1 })).toThrow(
      /empty/,
    );
    expect(comparisons.latest.value).toBe(comparison);
  });

  test('stops on both sides', async () => {
    comparisons.start({ text: 'Hi', contenders: [{ model }, { model }], seed: 1 });
    expect(() => comparisons.keep(comparisons.latest.value.id, 0)).toThrow(/still being written/);
    comparisons.stop();
    await eventually(() => comparisons.latest.value.replies.every(({ status }) => status === 'stopped'));
  });
});

test('two replies part at a whole word, and not while one may catch up', () => {
  const reply = (content: string, status = 'complete') => ({ parts: textParts(content), status });
  expect(partingOf(reply('The cat sat.'), reply('The cattle ran.'))).toEqual({
    words: 1,
    before: 'The ',
    after: ['cat sat.', 'cattle ran.'],
  });
  expect(partingOf(reply('a 😀'), reply('a 😁')).after).toEqual(['😀', '😁']);
  expect(partingOf(reply('Yes.'), reply('Yes. No.')).after).toEqual(['', ' No.']);
  expect(partingOf(reply('The', 'streaming'), reply('The cat'))).toBeNull();
  expect(partingOf(reply('Same'), reply('Same'))).toBe('same');
});

test.each(['stopped', 'length'])(
  'a reply that was broken off (%s) is judged only as far as it goes',
  (status) => {
    const whole = { parts: textParts('The cat sat on 😀.'), status: 'complete' } as const;
    const broken = (content: string) => ({ parts: textParts(content), status });
    for (const content of ['', 'The ca', 'The cat sat on \uFFFD', textOf(whole.parts)]) {
      expect(partingOf(broken(content), whole)).toBeNull();
      expect(partingOf(broken(textOf(whole.parts)), broken(content))).toBeNull();
    }
    expect(partingOf(broken('The dog'), whole)).toMatchObject({ words: 1 });
    expect(partingOf(broken(`${textOf(whole.parts)} And`), whole).after).toEqual([' And', '']);
  },
);

test('a reply is drawn in runs that keep every token, and a character whole', () => {
  const texts = [
    'a',
    '',
    '',
    '😀',
    ...Array.from({ length: 3000 }, (_, index) => (index === 100 ? '\n' : 'x')),
  ];
  const runs = runsOf({ texts, reasoningTokens: 4 });
  expect(runs[0]).toEqual({
    reasoning: true,
    marks: [
      { first: 0, last: 0, text: 'a' },
      { first: 1, last: 3, text: '😀' },
    ],
  });
  expect(runs.slice(1).map(({ marks }) => marks.length)).toEqual([101, 1024, 1024, 851]);
});
