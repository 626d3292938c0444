import { BadRequestError } from 'openai';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../contract/settings.ts';
import { randomModel } from '../../support/random-model.ts';
import { failureOf, HI, LAMP, serveApi, thinkingModel } from './support.ts';

const { model, names, services, openai, anthropic, ollama, send, watchEngine } = await serveApi([
  await randomModel('llama'),
  await thinkingModel(),
]);
const thinker = names[1];

const short = { model, temperature: 0, max_tokens: 6 };
const chat = (body = {}) => openai.chat.completions.create({ ...short, messages: HI, ...body });
const complete = (body = {}) => openai.completions.create({ ...short, prompt: 'abc', ...body });
const respond = (body = {}) =>
  openai.responses.create({ model, temperature: 0, max_output_tokens: 6, input: 'Hi', ...body });

describe('chat completions', () => {
  test('a stream opens with the role, ends with the usage and [DONE], and joins to the whole reply', async () => {
    const body = { ...short, messages: HI, stream: true, stream_options: { include_usage: true } };
    const { headers, body: text } = await send('/v1/chat/completions', body);
    expect(headers['content-type']).toMatch(/^text\/event-stream/);
    const events = text.split('\n\n');
    expect(events.slice(-2)).toEqual(['data: [DONE]', '']);
    const chunks = events.slice(0, -2).map((event) => JSON.parse(event.replace(/^data: /, '')));
    expect(new Set(chunks.map(({ id, object }) => `${object} ${id}`)).size).toBe(1);
    expect(chunks[0]).toMatchObject({
      usage: null,
      choices: [{ delta: { role: 'assistant' }, finish_reason: null }],
    });
    expect(chunks.at(-2).choices).toEqual([{ index: 0, delta: {}, logprobs: null, finish_reason: 'length' }]);
    expect(chunks.at(-1)).toMatchObject({ choices: [], usage: { completion_tokens: 6 } });
    const joined = chunks.map(({ choices }) => choices[0]?.delta.content ?? '').join('');
    expect(joined).toBe((await chat()).choices[0].message.content);
  });

  test('every setting reaches the engine by its name', async () => {
    const asked = watchEngine();
    const changed = (value) =>
      typeof value === 'boolean' ? !value : Number.isInteger(value) ? value + 1 : value + 0.01;
    const settings = {
      ...Object.fromEntries(Object.entries(DEFAULT_SETTINGS).map(([name, value]) => [name, changed(value)])),
      ...{
        typical_p: 0.9,
        max_tokens: 2,
        thinking: false,
        loop_guard: true,
        logit_bias: { 65: -2 },
        samplers: ['top_k'],
      },
      ...{ stop: ['END'], banned_phrases: ['no'], dry_sequence_breakers: ['!'] },
    };
    const { warnings = [] } = await chat(settings);
    expect(asked().settings).toEqual(settings);
    expect(warnings.join()).not.toContain('does not support');
  });

  test.each([
    [{ max_completion_tokens: 3 }, { max_tokens: 3 }],
    [{ max_tokens: null, n_predict: 2, stop: null, seed: null, tools: null }, { max_tokens: 2 }],
    [{ stop: 'x' }, { stop: ['x'] }],
    [{ stop: ['', 'x'] }, { stop: ['x'] }],
    [{ seed: 2 ** 32 + 5 }, { seed: 5, reproducible: true }],
    [{ seed: -2 }, { seed: 2 ** 32 - 2 }],
    [
      { repetition_penalty: 1.5, cache_prompt: false },
      { repeat_penalty: 1.5, reproducible: true },
    ],
    [{ reasoning_effort: 'none' }, { thinking: false }],
    [{ reasoning_effort: 'low' }, { thinking_budget: 1024 }],
    [{ chat_template_kwargs: { enable_thinking: false } }, { thinking: false }],
    [{ chat_template_kwargs: { enable_thinking: null } }, { thinking: null }],
  ])('%j is understood', async (given, settings) => {
    const asked = watchEngine();
    await chat(given);
    expect(asked().settings).toMatchObject(settings);
  });

  test('a preset fills in what the request leaves out', async () => {
    const asked = watchEngine();
    services.presets.create({
      name: 'Terse',
      systemPrompt: 'Be brief.',
      settings: { top_k: 3, temperature: 2 },
    });
    await chat({ preset: 'terse' });
    expect(asked()).toMatchObject({
      messages: [{ content: 'Be brief.' }, ...HI],
      settings: { top_k: 3, temperature: 0 },
    });
    const messages = [{ role: 'system', content: 'Be long.' }, ...HI];
    await chat({ preset: 'terse', messages });
    expect(asked().messages).toEqual(messages);
    expect(await failureOf(chat({ preset: 'gone' }))).toMatchObject({ status: 400, param: 'preset' });
  });

  test("the model's preset for the API applies in every protocol, and its preset for the app does not", async () => {
    const asked = watchEngine();
    const { presets } = services;
    onTestFinished(() => ['api', 'app'].forEach((audience) => presets.choose(model, audience, null)));
    for (const [audience, top_k] of [
      ['api', 5],
      ['app', 9],
    ]) {
      const settings = { top_k, temperature: 2, max_tokens: 1 };
      presets.choose(
        model,
        audience,
        presets.create({ name: audience, systemPrompt: audience, settings }).id,
      );
    }
    const requests = [
      () => chat({ max_tokens: undefined }),
      () => respond({ max_output_tokens: undefined }),
      () => anthropic.messages.create({ ...short, messages: HI, max_tokens: 1 }),
      () => ollama.chat({ model, messages: HI, options: { temperature: 0 } }),
      () => ollama.generate({ model, prompt: 'Hi', options: { temperature: 0 } }),
    ];
    for (const request of requests) {
      await request();
      expect(asked()).toMatchObject({
        messages: [{ role: 'system', content: 'api' }, ...HI],
        settings: { top_k: 5, temperature: 0, max_tokens: 1 },
      });
    }
    await complete();
    expect(asked()).toMatchObject({ messages: [], settings: { top_k: 5 } });
  });

  test('a system message by itself is answered', async () => {
    const { choices, warnings } = await chat({ messages: [{ role: 'system', content: 'Hi' }] });
    expect(choices).toEqual((await chat()).choices);
    expect(warnings).toEqual([expect.stringContaining('only system messages')]);
  });

  test('messages are read in each of their spellings', async () => {
    const asked = watchEngine();
    const part = (text) => ({ type: 'text', text });
    const call = { id: 'call_1', type: 'function', function: { name: 'lamp', arguments: { on: true } } };
    await chat({
      messages: [
        { role: 'developer', content: [part('a'), part('b')] },
        ...HI,
        { role: 'assistant', content: null, reasoning_content: 'hm', tool_calls: [call] },
        { role: 'tool', tool_call_id: 'call_1', content: [part('lit')] },
      ],
    });
    expect(asked().messages).toEqual([
      { role: 'system', content: 'a\nb' },
      ...HI,
      {
        role: 'assistant',
        content: '',
        reasoning: 'hm',
        toolCalls: [{ type: 'tool-call', id: 'call_1', name: 'lamp', arguments: '{"on":true}' }],
      },
      { role: 'tool', content: 'lit', toolCallId: 'call_1' },
    ]);
  });

  test('n replies differ, come again with their seed, streamed too, and count their prompt once', async () => {
    const body = { ...short, messages: HI, n: 3, temperature: 5, top_k: 0, min_p: 0, seed: 7 };
    const whole = await chat(body);
    const streamed = await openai.chat.completions.stream(body).finalChatCompletion();
    const texts = ({ choices }) => choices.map(({ message }) => message.content);
    expect(new Set(texts(whole)).size).toBe(3);
    expect(texts(streamed)).toEqual(texts(whole));
    expect(whole.usage.prompt_tokens).toBe((await chat()).usage.prompt_tokens);
  });

  test.each([0, 3])('logprobs spell the reply, each with %i rivals', async (rivals) => {
    const body = { ...short, messages: HI, logprobs: true, top_logprobs: rivals };
    for (const { choices } of [
      await chat(body),
      await openai.chat.completions.stream(body).finalChatCompletion(),
    ]) {
      const [{ message, logprobs }] = choices;
      expect(Buffer.from(logprobs.content.flatMap(({ bytes }) => bytes)).toString()).toBe(message.content);
      for (const { top_logprobs: top, ...drawn } of logprobs.content) {
        expect(drawn.logprob).toBeLessThanOrEqual(0);
        expect(top).toHaveLength(rivals);
        expect(top.slice(0, 1)).toEqual(rivals > 0 ? [drawn] : []);
      }
    }
  });

  test('reasoning is kept apart from the content, and counted', async () => {
    const { choices, usage } = await chat({ model: thinker });
    expect(choices[0].message).toMatchObject({ content: '', reasoning_content: expect.stringMatching(/./) });
    expect(usage.completion_tokens_details.reasoning_tokens).toBe(6);
    const cut = await chat({ model: thinker, thinking_budget: 3, max_tokens: 40 });
    const answer = cut.choices[0].message.content.length;
    // A token is a character here, and the closing marker counts as reasoning.
    expect(cut.usage.completion_tokens_details.reasoning_tokens).toBe(40 - answer);
  });

  test('a grammar is obeyed', async () => {
    const { choices } = await chat({ grammar: 'root ::= "yes"' });
    expect(choices).toMatchObject([{ message: { content: 'yes' }, finish_reason: 'stop' }]);
  });

  test('a client that declares functions gets a function_call', async () => {
    const { choices } = await chat({ functions: [LAMP], function_call: { name: 'lamp' }, max_tokens: 200 });
    expect(choices).toMatchObject([
      { finish_reason: 'function_call', message: { function_call: { name: 'lamp' } } },
    ]);
    expect(JSON.parse(choices[0].message.function_call.arguments)).toEqual({ on: expect.any(Boolean) });
  });

  test('a choice of tool in the other spelling is named', async () => {
    const tools = [{ type: 'function', function: LAMP }];
    expect((await chat({ tools, function_call: 'none' })).warnings[0]).toMatch(/unused.*: function_call/);
    expect((await chat({ functions: [LAMP], tool_choice: 'none' })).warnings[0]).toMatch(
      /unused.*: tool_choice/,
    );
  });

  test('a custom tool that is spelt as for responses is named, and the request goes ahead', async () => {
    const { warnings } = await chat({ tools: [{ type: 'custom', name: 'patch', format: { type: 'text' } }] });
    expect(warnings).toEqual([expect.stringMatching(/^Left unused.*: tools\[0\] \(custom\)/)]);
  });

  test('what is not supported is named, at any depth', async () => {
    const { warnings } = await chat({
      temprature: 1,
      user: 'someone',
      steps: 4,
      messages: [{ ...HI[0], name: 'Ada' }],
      tools: [{ type: 'web_search' }],
    });
    expect(warnings).toEqual([
      'Left unused, as Gesso does not support them: messages[].name, temprature.',
      'Left unused, as only functions can be called: tools[0] (web_search).',
      `Left unused, as ${model} is not a diffusion model: steps.`,
    ]);
  });

  const image = { type: 'image_url', image_url: { url: 'data:image/png;base64,AAAA' } };
  test.each([
    [{ messages: undefined }, 'messages', 'is required'],
    [{ messages: [] }, 'messages', 'at least one message'],
    [
      { messages: [{ role: 'user', content: [{ type: 'text', text: 'a' }, image] }] },
      'messages[0].content[1]',
      'cannot see images',
    ],
    [
      { messages: [{ role: 'user', content: [{ type: 'text' }] }] },
      'messages[0].content[0].text',
      'is required',
    ],
    [{ messages: [{ role: 'robot', content: 'a' }] }, 'messages[0].role', 'assistant'],
    [{ modalities: ['text', 'audio'] }, 'modalities[1]', 'only text'],
    [{ top_p: 2 }, 'top_p', 'must be a number from 0 to 1'],
    [{ n: 0 }, 'n', 'from 1 to 32'],
    [{ tools: [{ type: 'function', function: {} }] }, 'tools[0].function.name', 'is required'],
    [{ tools: [{ type: 'custom', custom: {} }] }, 'tools[0].custom.name', 'is required'],
    [
      { messages: [{ role: 'assistant', tool_calls: [{ id: 'a', type: 'function' }] }] },
      'messages[0].tool_calls[0].function',
      'is required',
    ],
    [{ tool_choice: { type: 'function', function: { name: 'gone' } } }, 'tool_choice', 'not among the tools'],
    [{ response_format: { type: 'json_object' }, grammar: 'root ::= "a"' }, 'response_format', 'Use one'],
    [{ grammar: 'root ::= missing' }, null, 'missing'],
    [{ logit_bias: { 99999: 1 } }, null, '99999'],
  ])('%j is refused', async (body, param, words) => {
    const error = await failureOf(chat({ ...body, stream: true }));
    expect(error).toBeInstanceOf(BadRequestError);
    expect(error).toMatchObject({
      type: 'invalid_request_error',
      param,
      message: expect.stringContaining(words),
    });
  });

  test('a history beyond the context is an error and is never cut, and the next request works', async () => {
    const messages = [
      { role: 'user', content: 'a'.repeat(3000) },
      { role: 'assistant', content: 'b' },
      ...HI,
    ];
    for (const stream of [false, true]) {
      expect(await failureOf(chat({ messages, stream }))).toMatchObject({
        status: 400,
        code: 'context_length_exceeded',
      });
    }
    expect((await chat()).usage.completion_tokens).toBe(6);
  });
});

describe('completions', () => {
  test('prompts are texts or tokens, one or several, and replies are 16 tokens by default', async () => {
    const { choices, usage } = await complete({ prompt: ['abc', 'xy'], n: 2, max_tokens: undefined });
    expect(choices.map(({ index }) => index)).toEqual([0, 1, 2, 3]);
    expect(usage).toMatchObject({ prompt_tokens: 5, completion_tokens: 64 });
    const [{ text }] = (await complete({ prompt: [120, 121], max_tokens: 16 })).choices;
    expect(choices.map((choice) => choice.text === text)).toEqual([false, false, true, true]);
  });

  test('echo repeats the prompt once, and logprobs say where each token lies', async () => {
    const [{ text, logprobs }] = (await complete({ logprobs: 2 })).choices;
    expect(logprobs).toMatchObject({ tokens: [...text], text_offset: [3, 4, 5, 6, 7, 8] });
    expect(logprobs.top_logprobs.map((top) => Math.max(...Object.values(top)))).toEqual(
      logprobs.token_logprobs,
    );
    const echoed = await Array.fromAsync(await complete({ echo: true, stream: true }));
    expect(echoed.map(({ choices }) => choices[0].text).join('')).toBe(`abc${text}`);
  });

  test('a suffix is refused by a model that cannot fill in the middle, as is best_of', async () => {
    expect(await failureOf(complete({ suffix: 'z' }))).toMatchObject({
      status: 400,
      message: expect.stringMatching(/middle/),
    });
    expect(await failureOf(complete({ best_of: 3 }))).toMatchObject({ status: 400, param: 'best_of' });
  });
});
