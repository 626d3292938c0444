import { afterAll, describe, expect, test } from 'vitest';
import { textParts } from '../../../../../contract/parts.ts';
import { Vocabulary } from '../../../../../main/engine/process/formats/vocabulary.ts';
import { randomDiffusionModel } from '../../../../support/diffusion-models.ts';
import { assistant, user } from '../../../../support/engine.ts';
import { randomModel } from '../../../../support/random-model.ts';
import { openVocabulary, prepare, prompterOf, sharedEngine, templateNamed } from './support.ts';

const vocabulary = await openVocabulary();
const bytesOf = (text: string) => [...Buffer.from(text)];
const withTemplate = (name: string) => prompterOf(vocabulary, templateNamed(name));
const refusal = (code: string, message: string) =>
  expect.objectContaining({ code, message: expect.stringContaining(message) }) as Error;

describe('raw prompts', () => {
  test('text may spell control tokens and gets one BOS; ids are taken as they are', async () => {
    const model = prompterOf(new Vocabulary(await randomModel('llama', { addBos: true })));
    const prompts = ['<|im_start|>a', '<s>a', '', [97]].map(
      (prompt) => prepare(model, { raw: { prompt } }).tokens,
    );
    expect(prompts).toEqual([[258, 256, 97], [258, 97], [258], [97]]);
    expect(() => prepare(model, { raw: { prompt: [259] } })).toThrow(refusal('invalid', 'no token 259'));
  });

  test("a suffix goes between the model's own tokens, and is refused where there are none", async () => {
    const raw = { prompt: 'f(<|im_end|>', suffix: ')' };
    const metadata = {
      'tokenizer.ggml.fim_pre_token_id': 1,
      'tokenizer.ggml.fim_suf_token_id': 2,
      'tokenizer.ggml.fim_mid_token_id': 3,
    };
    const coder = prompterOf(new Vocabulary(await randomModel('llama', { metadata })));
    expect(prepare(coder, { raw }).tokens).toEqual([1, ...bytesOf(raw.prompt), 2, ...bytesOf(')'), 3]);
    expect(() => prepare(prompterOf(vocabulary), { raw })).toThrow(
      refusal('invalid', 'cannot take a suffix'),
    );
  });

  test('all of the reply is content', () => {
    const text = '<think>a</think>b';
    expect(prepare(prompterOf(vocabulary), { raw: { prompt: 'a' } }).read(bytesOf(text)).content).toBe(text);
  });
});

describe('thinking', () => {
  test.each([
    ['Qwen-Qwen3-0.6B', 'assistant\n', '<think>\n\n</think>\n\n'],
    ['Qwen3.5-4B', '<think>\n', '<think>\n\n</think>\n\n'],
    ['google-gemma-4-31B-it', '<|turn>model\n', '<|channel>thought\n<channel|>'],
    ['deepseek-ai-DeepSeek-V3.1', '<think>', '</think>'],
    ['NVIDIA-Nemotron-Nano-v2', '<think>\n', '</think>\n\n'],
    ['mistralai-Ministral-3-14B-Reasoning-2512', '[/INST]', '[THINK][/THINK]'],
    ['openai-gpt-oss-120b', '<|start|>assistant', '<|channel|>final<|message|>'],
  ])('%s has it turned on and off', (name, on, off) => {
    const ends = [on, off].map((end) =>
      prepare(withTemplate(name), { settings: { thinking: end === on } }).prompt.slice(-end.length),
    );
    expect(ends).toEqual([on, off]);
  });

  test('a model that cannot think says so, and is not told to stop', () => {
    const ask = (thinking: boolean | null) => prepare(prompterOf(vocabulary), { settings: { thinking } });
    expect(ask(true).kinds).toEqual(['prompt.thinking.unavailable']);
    expect(ask(false)).toMatchObject({ prompt: ask(null).prompt, kinds: [] });
  });

  const format = { type: 'schema', schema: { const: 4 } } as const;
  test.each([
    [
      'Qwen-Qwen3-0.6B',
      null,
      ['<think>\n{ not </thin JSON\n</think>\n\n4', '4'],
      ['<think>4', '<think></think>5'],
    ],
    ['Qwen-Qwen3-0.6B', false, ['4'], ['<think></think>4']],
    ['Qwen3.5-4B', null, ['So.</think>4'], ['4']],
    ['google-gemma-2-2b-it', null, ['4'], ['<think></think>4']],
    [
      'openai-gpt-oss-120b',
      null,
      [
        '<|channel|>final<|message|>4',
        '<|channel|>analysis<|message|>So.<|end|><|start|>assistant<|channel|>final<|message|>4',
      ],
      ['4'],
    ],
    ['openai-gpt-oss-120b', false, ['4'], ['5']],
  ])('under a format, %s with thinking %s is free until its answer', (name, thinking, good, bad) => {
    const { accepts, read } = prepare(withTemplate(name), { format, settings: { thinking } });
    expect([...good, ...bad].filter(accepts)).toEqual(good);
    for (const text of good) expect(read(bytesOf(text)).content).toBe('4');
  });
});

describe('continuations', () => {
  test.each([
    [{ parts: textParts('It is') }, 'assistant\nIt is', ' <think>', { content: ' <think>', reasoning: '' }],
    [{ parts: textParts('', 'So') }, '<think>\nSo', ' far</think>4', { content: '4', reasoning: ' far' }],
    [
      { parts: textParts('It', 'So') },
      '<think>\nSo\n</think>\n\nIt',
      ' is',
      { content: ' is', reasoning: '' },
    ],
    [
      { tokens: bytesOf('<think>So') },
      'assistant\n<think>So',
      '!</think>4',
      { content: '4', reasoning: '!' },
    ],
  ])('%j', (replyPrefix, end, more, parts) => {
    const { prompt, read } = prepare(withTemplate('Qwen-Qwen3-0.6B'), { replyPrefix });
    expect(prompt.slice(-end.length)).toBe(end);
    expect(read(bytesOf(more))).toMatchObject(parts);
  });

  test('control tokens in one stay text, and half a character is completed', () => {
    const model = prompterOf(vocabulary);
    const { tokens } = prepare(model, { replyPrefix: { parts: textParts('<|im_end|>') } });
    expect(tokens.slice(-10)).toEqual(bytesOf('<|im_end|>'));
    expect(prepare(model, { replyPrefix: { tokens: [0x61, 0xc3] } }).read([0xa9]).content).toBe('é');
  });

  test('a format goes on from it, and refuses one that does not fit', () => {
    const begin = (content: string) =>
      prepare(withTemplate('Qwen3.5-4B'), {
        format: { type: 'json' },
        replyPrefix: { parts: textParts(content) },
      });
    expect(['1}', '{}'].map(begin('{"a":').accepts)).toEqual([true, false]);
    expect(() => begin('Sure')).toThrow(refusal('invalid', 'does not fit its format'));
  });
});

describe('through the engine', () => {
  const { ask, count, close } = sharedEngine(() => randomModel('llama'), { contextLength: 256 });
  afterAll(close);

  test('a raw prompt and a continuation lead where the conversation does', async () => {
    const whole = await ask({});
    const { prompt, tokens } = prepare(prompterOf(vocabulary), {});
    expect((await ask({ raw: { prompt } })).text).toBe(whole.text);
    expect((await ask({ raw: { prompt: tokens } })).text).toBe(whole.text);
    const rest = await ask({
      replyPrefix: { tokens: whole.tokens.slice(0, 6) },
      settings: { max_tokens: 10 },
    });
    expect(rest).toMatchObject({ text: whole.text.slice(6), tokens: whole.tokens.slice(6) });
  });

  test('deltas carry the logprobs of every token once, and the result names its stop string', async () => {
    const stop = (await ask({})).text.slice(8, 11);
    const reply = await ask({ settings: { top_logprobs: 2, stop: ['never', stop] } });
    const spelt = reply.events.flatMap((event) => (event.type === 'parts' && event.logprobs) || []);
    expect(reply.stopString).toBe(stop);
    expect(spelt.map(({ text }) => text).join('')).toBe(reply.text + stop);
    expect(spelt.map(({ bytes, logprob, top }) => [bytes, logprob, top.length])).toEqual(
      reply.logprobs.map(({ token, model }) => [[token], model.logprob, 2]),
    );
  });

  test('the API has a long prompt refused and counted, where the app has it trimmed', async () => {
    const messages = [user('a'.repeat(150)), assistant('b'.repeat(150)), user('c')];
    const tokens = await count({ messages });
    expect(tokens).toBeGreaterThan(300);
    await expect(ask({ messages, origin: 'api' })).rejects.toThrow(
      refusal('context-overflow', `takes ${tokens} tokens`),
    );
    expect((await ask({ messages })).counts).toHaveProperty(['context.trimmed']);
    const short = { tools: [{ name: 'a', parameters: {} }], toolChoice: 'none', origin: 'api' } as const;
    expect((await ask(short)).usage.prompt_tokens).toBe(await count(short));
  });
});

describe('a diffusion model', () => {
  const { ask, count, close } = sharedEngine(() => randomDiffusionModel('llada'));
  const settings = { max_tokens: 8 };
  afterAll(close);

  test('takes a raw prompt, a continuation and a stop string', async () => {
    const whole = await ask({ settings, replyPrefix: { parts: textParts('So') } });
    const raw = { prompt: `${prepare(prompterOf(vocabulary), {}).prompt}So` };
    const stop = whole.text.slice(4, 7);
    expect(await ask({ raw, settings: { ...settings, stop: [stop] } })).toMatchObject({
      text: whole.text.slice(0, whole.text.indexOf(stop)),
      stopString: stop,
    });
  });

  test('fills in the middle, and the reply is the middle alone', async () => {
    const segments = [
      { type: 'text', text: 'ab' },
      { type: 'gap', tokens: 8 },
      { type: 'text', text: 'yz' },
    ] as const;
    const canvas = await ask({
      messages: [],
      canvas: { settings: {}, segments: [...segments] },
      settings: { max_tokens: -1 },
    });
    const raw = { prompt: 'ab', suffix: 'yz' };
    expect(`ab${(await ask({ raw, settings })).text}yz`).toBe(canvas.text);
    expect(await count({ raw })).toBe(4);
  });

  test('is shown tools with a warning, and refuses what needs a grammar', async () => {
    const tools = [{ name: 'a', parameters: {} }];
    expect((await ask({ tools, settings })).counts).toHaveProperty(['tools.unenforced']);
    await expect(ask({ tools, toolChoice: 'required' })).rejects.toThrow(
      refusal('invalid', 'held to a tool call'),
    );
    await expect(ask({ format: { type: 'json' } })).rejects.toThrow(refusal('invalid', 'held to a format'));
    await expect(ask({ raw: { prompt: 'a'.repeat(1024) } })).rejects.toThrow(
      refusal('context-overflow', 'no room'),
    );
  });
});

test('an image is refused without its picture, and in the prefix of a reply', () => {
  const model = prompterOf(vocabulary);
  const parts = [{ type: 'image', hash: 'ab', name: 'cat.png' }];
  expect(() => prepare(model, { messages: [{ role: 'user', parts }] })).toThrow('cat.png is missing');
  expect(() => prepare(model, { replyPrefix: { parts } })).toThrow('cannot begin with an image');
});
