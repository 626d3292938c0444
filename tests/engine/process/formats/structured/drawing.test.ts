import { afterAll, describe, expect, test } from 'vitest';
import { partsOf } from '../../../../../contract/parts.ts';
import type { SettingsPatch } from '../../../../../contract/settings.ts';
import { toolResult, type PromptMessage } from '../../../../../main/inference/generation.ts';
import type { TokenLogprob } from '../../../../../main/sampler/types.ts';
import { user } from '../../../../support/engine.ts';
import { randomModel } from '../../../../support/random-model.ts';
import { realModel } from '../../../../support/real-model.ts';
import { FULL, SLOW, sharedEngine, validatorOf, type Asked } from './support.ts';

const grammar = (gbnf: string) => ({ type: 'grammar', gbnf }) as const;

describe('on a random model', () => {
  const chatTemplate = '{{ messages[-1].content }}{% if enable_thinking %}<think>{% endif %}';
  const engine = sharedEngine(() => randomModel('llama', { chatTemplate }), { speculation: true });
  const ask = (asked: Asked) => engine.ask({ ...asked, settings: { thinking: false, ...asked.settings } });
  afterAll(engine.close);

  const LETTERS = Array.from('abcdefghijklm', (letter) => letter.charCodeAt(0));
  const others = Array.from({ length: 259 }, (_, token) => token).filter((token) => !LETTERS.includes(token));
  const logit_bias = Object.fromEntries(others.map((token) => [token, '-inf' as const]));

  test.each<SettingsPatch>([
    { temperature: 0 },
    { temperature: 0, repeat_penalty: 3 },
    { temperature: 2, top_k: 3 },
    { temperature: 2, top_k: 0, top_p: 0.6, min_p: 0 },
    { temperature: 2, top_k: 0, top_p: 1, min_p: 0 },
    { temperature: 2, mirostat: 2 },
  ])('with %j, a grammar gives the very distribution that banning the other tokens does', async (patch) => {
    const settings = { ...patch, seed: 5, max_tokens: 24, top_logprobs: 13 };
    const held = await ask({ format: grammar('root ::= [a-m]{30}'), settings });
    const banned = await ask({ settings: { ...settings, logit_bias } });
    const close = ({ token, logprob }: TokenLogprob) => ({
      token,
      logprob: expect.closeTo(logprob, 4) as number,
    });
    expect(held.text).toMatch(/^[a-m]{24}$/);
    expect(held.tokens).toEqual(banned.tokens);
    expect(held.logprobs.map(({ final }) => final.top)).toEqual(
      banned.logprobs.map(({ final }) => final.top.map(close)),
    );
  });

  test('a greedy draw is masked only when the best token does not fit', async () => {
    const free = await ask({});
    const fitting = await ask({ format: grammar('root ::= [ -~]+') });
    expect([fitting.text, fitting.counts['format.unmasked'], fitting.counts['format.masked']]).toEqual([
      free.text,
      16,
      undefined,
    ]);
    const forced = await ask({ format: grammar('root ::= "é"') });
    expect(forced).toMatchObject({ text: 'é', finishReason: 'stop', counts: { 'format.masked': 3 } });
  });

  test('a banned phrase rewinds the grammar with the reply', async () => {
    const format = grammar('root ::= "one" | "two"');
    const { text } = await ask({ format });
    expect((await ask({ format, settings: { banned_phrases: [text] } })).text).toBe(
      text === 'one' ? 'two' : 'one',
    );
  });

  test('reasoning is free, and the format begins when its budget closes it', async () => {
    const settings = { thinking: true, thinking_budget: 5, max_tokens: 40 };
    const free = await ask({ settings });
    const reply = await ask({ format: { type: 'schema', schema: { const: [1] } }, settings });
    expect([reply.reasoning, JSON.parse(reply.text), reply.reasoningTokens]).toEqual([
      free.reasoning,
      [1],
      13,
    ]);
    expect(reply.reasoning).not.toBe('');
  });

  test('plain and constrained requests side by side each keep to their own rules', async () => {
    const sets = [undefined, 'a-c', '0-9', undefined, 'X-Z'];
    const replies = Array.from({ length: FULL ? 50 : 10 }, async (_, index) => {
      const set = sets[index % sets.length];
      const format = set ? grammar(`root ::= ([${set}]{3} "-"){${index}}`) : undefined;
      const { text } = await ask({
        format,
        settings: { temperature: index % 2, max_tokens: set ? -1 : 5 + index },
      });
      return set ? new RegExp(`^([${set}]{3}-){${index}}$`).test(text) : text.length === 5 + index;
    });
    expect(await Promise.all(replies)).not.toContain(false);
  });

  test('a reply with no token left fails alone', async () => {
    const stuck = ask({ format: grammar('root ::= "ab"'), settings: { logit_bias: { 98: '-inf' } } });
    const other = ask({});
    await expect(stuck).rejects.toThrow('every token that fits its format is banned');
    expect((await other).text).toHaveLength(16);
  });

  test('a grammar that is too ambiguous to follow fails that request, and the engine lives', async ({
    skip,
  }) => {
    skip(!FULL, SLOW);
    const names = Array.from({ length: 120 }, (_, index) => `r${index}`);
    const rules = names.map((name) => `${name} ::= any any | [ -~]`);
    const format = grammar(['root ::= any "é"', `any ::= (${names.join(' | ')})+`, ...rules].join('\n'));
    await expect(ask({ format, settings: { max_tokens: 1000 } })).rejects.toThrow('too many ways');
    expect((await ask({})).text).toHaveLength(16);
  });
});

describe('on the real model', () => {
  const { ask, close } = sharedEngine(async () => (await realModel()).path);
  afterAll(close);
  const place = {
    type: 'object',
    properties: { city: { type: 'string', maxLength: 20 } },
    required: ['city'],
  };

  test('a reply fits its schema, and what is not enforced comes as a notice', async ({ skip }) => {
    skip(!FULL, SLOW);
    const schema = { ...place, dependentRequired: {} };
    const messages = [user('Name the capital of France, in JSON.')];
    const reply = await ask({ messages, format: { type: 'schema', schema }, settings: { max_tokens: 40 } });
    expect(JSON.parse(reply.text)).toEqual({ city: 'Paris' });
    expect(reply.events[0]).toMatchObject({
      type: 'notice',
      message: expect.stringContaining('dependentRequired at #'),
    });
  });

  test('a named tool is called in the generic format, and its result is read', async ({ skip }) => {
    skip(!FULL, SLOW);
    const tools = [{ name: 'weather', parameters: place }];
    const messages: PromptMessage[] = [user('What is the weather in Paris?')];
    const first = await ask({
      messages,
      tools,
      toolChoice: { name: 'weather' },
      settings: { max_tokens: 80 },
    });
    const [call] = first.toolCalls;
    const pieces = first.events.flatMap((event) =>
      event.type === 'parts' ? partsOf(event.parts, 'tool-call') : [],
    );
    expect(first).toMatchObject({
      text: '',
      finishReason: 'stop',
      toolCalls: [{ name: 'weather' }],
      counts: { 'tools.generic': 1 },
    });
    expect(validatorOf(place)(pieces.map((piece) => piece.arguments).join(''))).toBe('');

    messages.push({ role: 'assistant', parts: first.parts }, toolResult(call?.id ?? '', 'It is 37 degrees.'));
    const format = {
      type: 'schema',
      schema: { properties: { degrees: { type: 'integer' } }, required: ['degrees'] },
    } as const;
    const second = await ask({ messages, tools, toolChoice: 'none', format });
    expect(JSON.parse(second.text)).toEqual({ degrees: 37 });
  });
});
