import { describe, expect, test } from 'vitest';
import { laughing } from '../../support/looping.ts';
import { randomModel } from '../../support/random-model.ts';
import { failureOf, HI, serveApi, thinkingModel } from './support.ts';

const { model, names, anthropic, ollama, openai, send, watchEngine } = await serveApi([
  await randomModel('llama'),
  await thinkingModel(),
]);
const thinker = names[1];

const SCHEMA = {
  type: 'object',
  properties: { on: { type: 'boolean' } },
  required: ['on'],
  additionalProperties: false,
};

describe('Anthropic', () => {
  const short = { model, messages: HI, temperature: 0, max_tokens: 8 };
  const create = (body = {}) => anthropic.messages.create({ ...short, ...body });

  test('a stream builds a thinking block and then a text block', async () => {
    const body = {
      ...short,
      model: thinker,
      max_tokens: 24,
      thinking: { type: 'enabled', budget_tokens: 3 },
    };
    const stream = anthropic.messages.stream(body);
    const types = [];
    for await (const { type } of stream) if (type !== types.at(-1)) types.push(type);
    const block = ['content_block_start', 'content_block_delta', 'content_block_stop'];
    expect(types).toEqual(['message_start', ...block, ...block, 'message_delta', 'message_stop']);
    const whole = await create(body);
    expect(whole).toMatchObject({
      content: [{ type: 'thinking' }, { type: 'text' }],
      stop_reason: 'max_tokens',
    });
    expect((await stream.finalMessage()).content).toEqual(whole.content);
    expect((await create({ model: thinker, thinking: { type: 'disabled' } })).content).toMatchObject([
      { type: 'text' },
    ]);
  });

  test('a stream begins with the count of input tokens', async () => {
    const [first] = await Array.fromAsync(await create({ stream: true }));
    const { usage } = await create();
    expect(first.message.usage.input_tokens).toBe(usage.input_tokens + usage.cache_read_input_tokens);
  });

  test('search results, documents of blocks and references to tools are read as text', async () => {
    const asked = watchEngine();
    const content = [{ type: 'text', text: 'x' }];
    const found = [
      { type: 'search_result', title: 'Lamps', source: 'lamps.md', content },
      { type: 'document', source: { type: 'content', content } },
      { type: 'tool_reference', tool_name: 'lamp' },
    ];
    const result = { type: 'tool_result', tool_use_id: 'one', content: found };
    await create({ messages: [{ role: 'user', content: [result] }] });
    expect(asked().messages).toMatchObject([{ role: 'tool', content: 'Lamps\nlamps.md\nx\nx\nlamp' }]);
  });

  test('a stop sequence is named, and a last message of the assistant is continued', async () => {
    const { text } = (await create()).content[0];
    const stop = text.slice(-3);
    expect(await create({ stop_sequences: [stop] })).toMatchObject({
      stop_reason: 'stop_sequence',
      stop_sequence: stop,
    });
    const begun = await create({
      messages: [...HI, { role: 'assistant', content: text.slice(0, 3) }],
      max_tokens: 5,
    });
    expect(begun.content[0].text).toBe(text.slice(3));
  });

  test('blocks become messages, with the results of tools first', async () => {
    const asked = watchEngine();
    const text = (words) => ({ type: 'text', text: words, cache_control: { type: 'ephemeral' } });
    const document = {
      type: 'document',
      title: 'Notes',
      source: { type: 'text', media_type: 'text/plain', data: 'x' },
    };
    const { warnings } = await create({
      system: [text('x-anthropic-billing-header: cc_version=2.1.3; cch=0f3a9;'), text('a'), text('b')],
      metadata: { user_id: 'someone' },
      tools: [{ type: 'web_search_20250305', name: 'web_search' }],
      messages: [
        { role: 'user', content: [document] },
        {
          role: 'assistant',
          content: [
            { type: 'thinking', thinking: 'hm', signature: '' },
            { type: 'tool_use', id: 'one', name: 'lamp', input: { on: true } },
          ],
        },
        {
          role: 'user',
          content: [
            { type: 'tool_result', tool_use_id: 'one', is_error: true, content: [text('no bulb')] },
            text('Well?'),
          ],
        },
      ],
    });
    expect(asked().messages).toEqual([
      { role: 'system', content: 'a\nb' },
      { role: 'user', content: 'Notes\nx' },
      {
        role: 'assistant',
        content: '',
        reasoning: 'hm',
        toolCalls: [{ type: 'tool-call', id: 'one', name: 'lamp', arguments: '{"on":true}' }],
      },
      { role: 'tool', content: 'Error: no bulb', toolCallId: 'one' },
      { role: 'user', content: 'Well?' },
    ]);
    expect(warnings).toContain(
      'Left unused, as only functions can be called: tools[0] (web_search_20250305).',
    );
  });

  test('a format is obeyed', async () => {
    const { content } = await create({
      output_config: { format: { type: 'json_schema', schema: SCHEMA } },
      max_tokens: 200,
    });
    expect(JSON.parse(content[0].text)).toEqual({ on: expect.any(Boolean) });
  });

  const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAAA' } };
  const saying = (content) => ({ messages: [{ role: 'user', content }] });
  test.each([
    [
      'no max_tokens',
      { max_tokens: undefined, stream: true },
      400,
      'invalid_request_error',
      /^max_tokens is required/,
    ],
    ['an image', saying([image]), 400, 'invalid_request_error', /cannot see images/],
    ['a long prompt', saying('a'.repeat(3000)), 400, 'invalid_request_error', /^prompt is too long/],
    ['an unknown model', { model: 'gone' }, 404, 'not_found_error', /"gone" was not found/],
  ])('%s is refused', async (_name, body, status, type, message) => {
    const failure = await failureOf(create(body));
    expect(failure.status).toBe(status);
    expect(failure.error).toEqual({
      type: 'error',
      error: { type, message: expect.stringMatching(message) },
      request_id: failure.requestID,
    });
  });
});

describe('Ollama', () => {
  const options = { temperature: 0, num_predict: 6 };
  const chat = (body = {}) => ollama.chat({ model, messages: HI, options, ...body });
  const generate = (body = {}) => ollama.generate({ model, prompt: 'Hi', options, ...body });

  test('it streams lines of JSON unless told not to, with durations in nanoseconds', async () => {
    const { headers, body } = await send('/api/generate', { model, prompt: 'Hi', options });
    expect(headers['content-type']).toBe('application/x-ndjson');
    const lines = body
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(lines.map(({ done }) => done)).toEqual([...Array(6).fill(false), true]);
    const last = lines.at(-1);
    expect(last).toMatchObject({ model, response: '', done_reason: 'length', eval_count: 6 });
    expect(last.total_duration).toBeGreaterThan(last.eval_duration);
    expect(Number.isInteger(last.eval_duration) && last.eval_duration > 1000).toBe(true);
  });

  test('options are our settings, and the rest are named', async () => {
    const asked = watchEngine();
    const given = { ...options, min_p: 0.2, dry_multiplier: 0.5, top_k: null, tfs_z: 1, num_ctx: 4096 };
    const { warnings } = await chat({ options: given, keep_alive: '5m' });
    expect(asked().settings).toMatchObject({ max_tokens: 6, min_p: 0.2, dry_multiplier: 0.5, top_k: 40 });
    expect(warnings).toEqual([
      expect.stringContaining('options.tfs_z, options.num_ctx'),
      expect.stringContaining('keep_alive'),
    ]);
  });

  test('raw skips the template, and logprobs, formats and think are followed', async () => {
    const raw = await generate({ raw: true, logprobs: true, top_logprobs: 2 });
    expect(raw.prompt_eval_count).toBe(2);
    expect(raw.logprobs).toMatchObject(
      [...raw.response].map((token) => ({ token, top_logprobs: [{ token }, {}] })),
    );
    const { response } = await generate({ format: SCHEMA, options: { temperature: 0 } });
    expect(JSON.parse(response)).toEqual({ on: expect.any(Boolean) });
    expect((await chat({ model: thinker, think: true })).message).toMatchObject({
      content: '',
      thinking: expect.any(String),
    });
    expect((await chat({ model: thinker, think: false })).message).not.toHaveProperty('thinking');
  });

  test('the result of a tool finds its call by name', async () => {
    const asked = watchEngine();
    const tool_calls = ['lamp', 'fan'].map((name) => ({ function: { name, arguments: {} } }));
    const results = ['fan', 'lamp'].map((tool_name) => ({ role: 'tool', tool_name, content: 'done' }));
    await chat({ messages: [...HI, { role: 'assistant', content: '', tool_calls }, ...results] });
    const [, { toolCalls }, ...answers] = asked().messages;
    expect(answers.map(({ toolCallId }) => toolCalls.find(({ id }) => id === toolCallId).name)).toEqual([
      'fan',
      'lamp',
    ]);
  });

  test('a union of types is read as the Python client writes it', async () => {
    const asked = watchEngine();
    const taking = (type) => ({ type: 'object', properties: { level: { type }, room: { type: 'string' } } });
    await chat({
      tools: [{ type: 'function', function: { name: 'lamp', parameters: taking('integer, string') } }],
    });
    expect(JSON.parse(asked().tools[0].parameters)).toEqual(taking(['integer', 'string']));
  });

  test('a context carries the conversation on, and show gives the context length in force', async () => {
    const asked = watchEngine();
    const first = await generate({ prompt: 'Grüß 😀', system: 'Be brief.' });
    await generate({ prompt: 'Again', context: first.context });
    expect(asked().messages).toEqual([
      { role: 'user', content: 'Grüß 😀' },
      { role: 'assistant', content: first.response },
      { role: 'user', content: 'Again' },
    ]);
    expect((await ollama.show({ model })).parameters).toBe('num_ctx 2048');
  });

  test('an empty request loads a model, or unloads it', async () => {
    const running = async () => (await ollama.ps()).models.map(({ name }) => name);
    expect(await generate({ model: thinker, prompt: '' })).toMatchObject({ done: true, done_reason: 'load' });
    expect(await running()).toContain(thinker);
    expect(await chat({ model: thinker, messages: [], keep_alive: 0 })).toMatchObject({
      done_reason: 'unload',
    });
    expect(await running()).not.toContain(thinker);
  });

  test('an image in a chat is refused', async () => {
    expect(await failureOf(chat({ messages: [{ ...HI[0], images: ['AAAA'] }] }))).toMatchObject({
      status_code: 400,
      error: expect.stringMatching(/cannot see images/),
    });
  });

  test.each([
    [{ images: ['AAAA'] }, 400, /cannot see images/],
    [{ template: '{{ .System }}' }, 400, /^template is not supported/],
    [{ context: [1, 2] }, 400, /^context is not one that Gesso returned/],
    [{ options: { top_p: 'high' } }, 400, /^top_p must be a number/],
    [{ model: 'gone' }, 404, /not found/],
  ])('%j is refused', async (body, status_code, words) => {
    expect(await failureOf(generate(body))).toMatchObject({
      status_code,
      error: expect.stringMatching(words),
    });
  });
});

test('the loop guard is off unless asked for. Then no loop is streamed, and giving up is a reply cut short', async () => {
  const body = { model, messages: HI, ...laughing('o'), max_tokens: 300 };
  expect((await openai.chat.completions.create(body)).choices[0].message.content).toBe('ha '.repeat(100));

  const text = 'ha oha oha oha ';
  const guarded = { ...body, loop_guard: true };
  const warnings = expect.arrayContaining([expect.stringContaining('kept repeating itself')]);
  expect(await openai.chat.completions.stream(guarded).finalChatCompletion()).toMatchObject({
    choices: [{ message: { content: text }, finish_reason: 'length' }],
    warnings,
  });
  expect(await anthropic.messages.create(guarded)).toMatchObject({
    content: [{ text }],
    stop_reason: 'max_tokens',
    usage: { output_tokens: text.length },
    warnings,
  });
  expect(
    await ollama.chat({ model, messages: HI, options: { ...laughing('o'), loop_guard: true } }),
  ).toMatchObject({
    message: { content: text },
    done_reason: 'length',
  });
});
