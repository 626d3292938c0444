import { describe, expect, test } from 'vitest';
import { textOf } from '../../../contract/parts.ts';
import { readMessage } from '../../../main/store/tables/messages.ts';
import { END_TOKEN, laughing } from '../../support/looping.ts';
import { randomModel } from '../../support/random-model.ts';
import { eventually, isEnd, readUntil, roomyModel, shownText } from '../../support/services.ts';
import { inspection } from '../traces/support.ts';

const { ask, chats, comparisons, database, inspect, library, model, presets } = await inspection(
  await roomyModel(),
);
const REWOUND = expect.stringMatching(/began to repeat itself.* took back \d+ tokens/);

describe('a loop in the app', () => {
  test('is taken back from the page, the stored reply, the figures and the trace', async () => {
    const settings = { ...laughing(END_TOKEN), top_logprobs: 1 };
    const chatId = chats.start('Hi', model, { systemPrompt: '', settings });
    expect(shownText(await readUntil(chats.watch(chatId), isEnd))).toBe('ha ');
    const { message, result, overview, step } = await inspect(chatId);
    expect(readMessage(database, chatId, message.id)).toMatchObject({
      parts: [{ type: 'text', text: 'ha ' }],
      status: 'complete',
      notices: [REWOUND],
      usage: { completion_tokens: 3 },
    });
    expect(result.logprobs.map(({ token }) => token)).toEqual([...Buffer.from('ha ')]);
    expect(result.dispatch.map(({ kind }) => kind)).toContain('reply.loop.rewound');
    expect(overview().texts.slice(0, 3)).toEqual(['h', 'a', ' ']);
    expect(step(3)).toMatchObject({ token: END_TOKEN, picked: false });
  });

  test('that comes back ends the reply, a seeded one too, and that can be continued', async () => {
    const { chatId, message, result } = await ask('Hi', { ...laughing('o'), seed: 1 });
    expect(textOf(message.parts)).toBe('ha oha oha oha ');
    expect(message).toMatchObject({
      status: 'stopped',
      notices: [expect.stringMatching(/kept repeating itself/)],
    });
    expect(result.dispatch.filter(({ kind }) => kind.startsWith('reply.loop'))).toMatchObject([
      { kind: 'reply.loop.rewound', count: 3 },
      { kind: 'reply.loop.stopped', count: 1 },
    ]);
    chats.continue(chatId, message.id, model);
    const longer = await inspect(chatId);
    expect(textOf(longer.message.parts)).toBe('ha oha oha oha '.repeat(2));
    expect(longer.overview().texts.join('')).toBe(textOf(longer.message.parts));
  });

  test('in the reasoning is not blamed on the reply’s length', async () => {
    const chatTemplate = '{{ messages[-1].content }}<think>';
    const { name } = await library.resolve(await randomModel('llama', { chatTemplate }));
    const { message, result } = await ask('Hi', laughing('o'), name);
    expect(message.parts).toEqual([{ type: 'reasoning', text: 'ha oha oha oha' }]);
    expect(result.reasoningTokens).toBe(15);
    expect(message.notices.at(-1)).toMatch(/kept repeating itself/);
  });

  test.each([
    ['the guard is off', 'Hi', { loop_guard: false }],
    ['the reply is never to end', 'Hi', { ignore_eos: true }],
    ['it was asked for', 'Laugh 100 times', {}],
  ])('is left when %s', async (_, question, changes) => {
    const { message } = await ask(question, { ...laughing('o'), max_tokens: 300, ...changes });
    expect([textOf(message.parts), message.notices]).toEqual(['ha '.repeat(100), []]);
  });

  test('is taken back in a comparison', async () => {
    const side = (loop_guard: boolean | null) => {
      const settings = { ...laughing(END_TOKEN), max_tokens: 300, loop_guard };
      return { model, preset: presets.create({ settings }).id };
    };
    comparisons.start({ text: 'Hi', contenders: [side(null), side(false)], seed: null });
    const replies = () => comparisons.latest.value.replies;
    await eventually(() => replies().every(({ status }) => status !== 'streaming'));
    expect(replies().map(({ parts }) => textOf(parts))).toEqual(['ha ', 'ha '.repeat(100)]);
  });
});
