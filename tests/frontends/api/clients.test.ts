import { describe, expect, test } from 'vitest';
import { realModel } from '../../support/real-model.ts';
import { FULL, serveApi } from './support.ts';

const { model, openai, anthropic, ollama, watchEngine } = await serveApi([(await realModel()).path]);

const QUESTION = 'What is the capital of France?';
const messages = [{ role: 'user' as const, content: QUESTION }];
const PARIS = 'The capital of France is Paris';
/** The model would go on. */
const stop = ['.'];

const WEATHER = {
  name: 'get_weather',
  description: 'The weather in a city.',
  parameters: {
    type: 'object',
    properties: { city: { enum: ['Oslo', 'Rome'] } },
    required: ['city'],
    additionalProperties: false,
  },
};
const asksWeather = (city: string) => ({ role: 'user' as const, content: `How warm is it in ${city}?` });
const forecast = ({ city }: { city: string }) => `It is ${city === 'Oslo' ? 7 : 29} degrees in ${city}.`;

/**
 * Each turn is a call, its result and an answer. The model is too small to decide on a call or to use a result,
 * so what is checked is that its own call, and the result, come back to it through the client.
 */
async function toolLoop(
  turn: (question: { role: 'user'; content: string }) => Promise<[{ city: string }, string]>,
) {
  const asked = watchEngine();
  for (const [index, city] of (FULL ? ['Oslo', 'Rome'] : ['Oslo']).entries()) {
    const [input, answer] = await turn(asksWeather(city));
    expect(input).toEqual({ city: expect.stringMatching(/^(Oslo|Rome)$/) });
    expect(answer).not.toBe('');
    expect(asked().messages).toHaveLength(4 * index + 3);
    const [question, { toolCalls }, result] = asked().messages.slice(-3);
    expect(question).toEqual(asksWeather(city));
    expect(toolCalls.map((call) => [call.name, JSON.parse(call.arguments)])).toEqual([[WEATHER.name, input]]);
    expect(result).toEqual({ role: 'tool', toolCallId: toolCalls[0].id, content: forecast(input) });
  }
}

describe.each([false, true])('with stream: %s', (streaming) => {
  const greedy = { model, temperature: 0 };
  const chat = (body) =>
    streaming
      ? openai.chat.completions
          .stream({ ...greedy, ...body, stream_options: { include_usage: true } })
          .finalChatCompletion()
      : openai.chat.completions.create({ ...greedy, ...body });
  const respond = (body) =>
    streaming
      ? openai.responses.stream({ ...greedy, ...body }).finalResponse()
      : openai.responses.create({ ...greedy, ...body });
  const message = (body) =>
    streaming
      ? anthropic.messages.stream({ ...greedy, ...body }).finalMessage()
      : anthropic.messages.create({ ...greedy, ...body });
  const lines = async (route: 'chat' | 'generate', { options, ...body }) => {
    const answer = await ollama[route]({
      model,
      ...body,
      stream: streaming,
      options: { temperature: 0, ...options },
    });
    return streaming ? Array.fromAsync(answer) : [answer];
  };

  test('the openai client chats', async () => {
    const { choices, usage, warnings } = await chat({ messages, stop });
    expect(choices).toMatchObject([
      { message: { role: 'assistant', content: PARIS }, finish_reason: 'stop' },
    ]);
    expect(usage).toMatchObject({ completion_tokens: 7, total_tokens: usage.prompt_tokens + 7 });
    expect(warnings).toBeUndefined();
  });

  test('the openai client completes a raw prompt', async () => {
    const body = { ...greedy, prompt: 'one, two, three,', max_tokens: 3, stream: streaming };
    const answer = await openai.completions.create(body);
    const choices = (streaming ? await Array.fromAsync(answer) : [answer]).map(({ choices }) => choices[0]);
    expect(choices.map(({ text }) => text).join('')).toBe(' four, five');
    expect(choices.at(-1).finish_reason).toBe('length');
  });

  test('the openai client gets a response', async () => {
    const response = await respond({ input: QUESTION, stop });
    expect(response).toMatchObject({ status: 'completed', output_text: PARIS, usage: { output_tokens: 7 } });
  });

  test('the Anthropic client gets a message, and counts its tokens', async () => {
    const { content, stop_reason, usage } = await message({ messages, max_tokens: 12, stop_sequences: stop });
    expect({ content, stop_reason }).toMatchObject({
      content: [{ type: 'text', text: PARIS }],
      stop_reason: 'stop_sequence',
    });
    const { input_tokens: counted } = await anthropic.messages.countTokens({ model, messages });
    expect(usage.input_tokens + usage.cache_read_input_tokens).toBe(counted);
  });

  test('the ollama client chats and generates', async () => {
    const options = { stop };
    const chatted = await lines('chat', { messages, options });
    const generated = await lines('generate', { prompt: QUESTION, options });
    expect(chatted.map((line) => line.message.content).join('')).toBe(PARIS);
    expect(generated.map((line) => line.response).join('')).toBe(PARIS);
    for (const answer of [chatted, generated]) {
      expect(answer.at(-1)).toMatchObject({ done: true, done_reason: 'stop', eval_count: 7 });
      expect(answer.length > 1).toBe(streaming);
    }
  });

  test('the openai client runs a tool loop in chat', async () => {
    const history = [];
    const common = {
      messages: history,
      tools: [{ type: 'function', function: WEATHER }],
      parallel_tool_calls: false,
    };
    await toolLoop(async (question) => {
      history.push(question);
      const [called] = (await chat({ ...common, tool_choice: 'required' })).choices;
      expect(called).toMatchObject({
        finish_reason: 'tool_calls',
        message: { content: streaming ? '' : null },
      });
      const [{ id, function: call }] = called.message.tool_calls;
      const input = JSON.parse(call.arguments);
      history.push(called.message, { role: 'tool', tool_call_id: id, content: forecast(input) });
      const { choices, warnings } = await chat({ ...common, tool_choice: 'none', max_tokens: 2 });
      expect(String(warnings)).not.toContain('Left unused');
      history.push(choices[0].message);
      return [input, choices[0].message.content];
    });
  });

  test('the openai client runs a tool loop in responses, each of which follows the last', async () => {
    const common = { tools: [{ type: 'function', ...WEATHER }], parallel_tool_calls: false };
    let last;
    await toolLoop(async (question) => {
      const tool_choice = { type: 'function', name: WEATHER.name };
      last = await respond({ ...common, input: [question], previous_response_id: last?.id, tool_choice });
      expect(last.output).toMatchObject([{ type: 'function_call', name: WEATHER.name, status: 'completed' }]);
      const [{ call_id, arguments: json }] = last.output;
      const input = [{ type: 'function_call_output', call_id, output: forecast(JSON.parse(json)) }];
      last = await respond({
        ...common,
        input,
        previous_response_id: last.id,
        tool_choice: 'none',
        max_output_tokens: 2,
      });
      return [JSON.parse(json), last.output_text];
    });
  });

  test('the openai client calls a custom tool with free text', async () => {
    const asked = watchEngine();
    const format = { type: 'grammar', syntax: 'regex', definition: '[A-Z][a-z]+' };
    const tools = [{ type: 'custom', name: 'find', format }];
    const forced = { tool_choice: { type: 'custom', name: 'find' }, parallel_tool_calls: false };
    const { id, output, warnings } = await respond({ tools, ...forced, input: 'Find "Oslo".' });
    expect(output).toMatchObject([
      { type: 'custom_tool_call', name: 'find', input: expect.stringMatching(/^[^{]/) },
    ]);
    expect(warnings).toContainEqual(expect.stringContaining('not enforced'));
    const input = [{ type: 'custom_tool_call_output', call_id: output[0].call_id, output: 'Norway' }];
    await respond({ tools, input, previous_response_id: id, max_output_tokens: 1 });
    const [, { toolCalls }, result] = asked().messages;
    expect(JSON.parse(toolCalls[0].arguments)).toEqual({ input: output[0].input });
    expect(result).toMatchObject({ role: 'tool', content: 'Norway' });
  });

  test('the openai client calls a custom tool in a chat', async () => {
    const asked = watchEngine();
    const format = { type: 'grammar', grammar: { syntax: 'regex', definition: '[A-Z][a-z]+' } };
    const messages = [{ role: 'user', content: 'Find "Oslo".' }];
    const tools = [{ type: 'custom', custom: { name: 'find', format } }];
    const tool_choice = { type: 'custom', custom: { name: 'find' } };
    const body = { max_tokens: 100, messages, tools, tool_choice };
    const { choices, warnings } = await chat(body);
    const call = { type: 'custom', custom: { name: 'find', input: expect.stringMatching(/^[^{]/) } };
    expect(choices).toMatchObject([{ finish_reason: 'tool_calls', message: { tool_calls: [call] } }]);
    expect(warnings).toContainEqual(expect.stringContaining('not enforced'));
    expect(asked().tools[0].description).toContain('[A-Z][a-z]+');

    const [{ message }] = choices;
    const [{ id, custom }] = message.tool_calls;
    messages.push(message, { role: 'tool', tool_call_id: id, content: 'Norway' });
    await chat({ ...body, max_tokens: 1 });
    expect(asked().messages[1].toolCalls).toEqual([
      { type: 'tool-call', id, name: 'find', arguments: JSON.stringify({ input: custom.input }) },
    ]);
  });

  test('the Anthropic client runs a tool loop', async () => {
    const history = [];
    const { parameters: input_schema, ...tool } = WEATHER;
    const common = { messages: history, tools: [{ ...tool, input_schema }] };
    await toolLoop(async (question) => {
      history.push(question);
      const tool_choice = { type: 'any', disable_parallel_tool_use: true };
      const { content, stop_reason } = await message({ ...common, tool_choice, max_tokens: 64 });
      expect({ content, stop_reason }).toMatchObject({
        content: [{ type: 'tool_use' }],
        stop_reason: 'tool_use',
      });
      const [{ id, input }] = content;
      history.push(
        { role: 'assistant', content },
        { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: forecast(input) }] },
      );
      const answer = await message({ ...common, tool_choice: { type: 'none' }, max_tokens: 2 });
      history.push({ role: 'assistant', content: answer.content });
      return [input, answer.content[0].text];
    });
  });

  test('the ollama client runs a tool loop', async () => {
    const history = [];
    const common = { messages: history, tools: [{ type: 'function', function: WEATHER }] };
    await toolLoop(async (question) => {
      history.push(question);
      const called = await lines('chat', {
        ...common,
        tool_choice: 'required',
        parallel_tool_calls: false,
        options: {},
      });
      const { message } = called.find((line) => line.message.tool_calls);
      const input = message.tool_calls[0].function.arguments;
      history.push(message, { role: 'tool', tool_name: WEATHER.name, content: forecast(input) });
      const answer = await lines('chat', { ...common, tool_choice: 'none', options: { num_predict: 2 } });
      const content = answer.map((line) => line.message.content).join('');
      history.push({ role: 'assistant', content });
      return [input, content];
    });
  });
});

test('each client lists the model', async () => {
  expect((await openai.models.list()).data).toMatchObject([{ id: model, object: 'model' }]);
  expect(await openai.models.retrieve(model)).toMatchObject({ id: model, owned_by: 'gesso' });
  expect((await anthropic.models.list()).data).toMatchObject([{ id: model, type: 'model' }]);
  expect((await ollama.list()).models).toMatchObject([
    { name: model, details: { family: 'llama', parameter_size: '134.5M', quantization_level: 'Q8_0' } },
  ]);
  expect(await ollama.show({ model: `${model}:latest` })).toMatchObject({
    template: expect.stringContaining('<|im_start|>'),
    model_info: { 'general.architecture': 'llama', 'llama.context_length': 8192 },
    capabilities: ['completion', 'tools'],
  });
  expect((await ollama.version()).version).toMatch(/^\d+\.\d+\.\d+$/);
});
