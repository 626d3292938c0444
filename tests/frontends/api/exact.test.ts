import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { cancelledResult } from '../../../main/inference/generation.ts';
import { remoteRequest } from '../../../main/inference/remotes/request.ts';
import { delta, finish, mockServer, sse } from '../../inference/remotes/mock-server.ts';
import { randomDiffusionModel } from '../../support/diffusion-models.ts';
import { toolCall, unflatten } from '../../support/parts.ts';
import { randomModel } from '../../support/random-model.ts';
import { HI, serveApi } from './support.ts';

const { model, address, services, send, watchEngine } = await serveApi([await randomModel('llama')]);

const VALUE = '{"2":1234567890123456789,"1":[1.0,1e400,0.12345678901234567890123],"__proto__":-0}';
const SCHEMA = `{"const":${VALUE}}`;
const bare = (text: string) => text.replace(/\s|\\[nt]/g, '').replaceAll('\\"', '"');

/** The strings "SCHEMA" and "VALUE" in the body stand for those texts. It gives the answer unparsed. */
async function post(path: string, body: object, schema = SCHEMA) {
  const text = JSON.stringify({ model, temperature: 0, ...body }, null, 1);
  const response = await fetch(address + path, {
    method: 'POST',
    body: text.replaceAll('"SCHEMA"', schema.replace(':', ':\n')).replaceAll('"VALUE"', VALUE),
  });
  return { status: response.status, text: await response.text() };
}

const tool = (strict: boolean) => ({ name: 'act', parameters: 'SCHEMA', strict });
const format = (strict: boolean) => ({ name: 'reply', schema: 'SCHEMA', strict });
const ONE_CALL = { tool_choice: 'required', parallel_tool_calls: false };

/** For each protocol, its path, a request for a call, and one for a reply in a format. */
const ASKS = (strict: boolean) =>
  [
    [
      '/v1/chat/completions',
      { messages: HI, tools: [{ type: 'function', function: tool(strict) }], ...ONE_CALL },
      { messages: HI, response_format: { type: 'json_schema', json_schema: format(strict) } },
    ],
    [
      '/v1/responses',
      { input: 'Hi', tools: [{ type: 'function', ...tool(strict) }], ...ONE_CALL },
      { input: 'Hi', text: { format: { type: 'json_schema', ...format(strict) } } },
    ],
    [
      '/v1/messages',
      {
        messages: HI,
        max_tokens: 900,
        tools: [{ name: 'act', input_schema: 'SCHEMA', strict }],
        tool_choice: { type: 'tool', name: 'act' },
      },
      { messages: HI, max_tokens: 900, output_config: { format: { type: 'json_schema', schema: 'SCHEMA' } } },
    ],
    [
      '/api/chat',
      { messages: HI, stream: false, tools: [{ function: tool(strict) }], ...ONE_CALL },
      { messages: HI, stream: false, format: 'SCHEMA' },
    ],
  ] as const;

describe('JSON comes through as it was written', () => {
  test.each(ASKS(true))('from a schema to a call and to a reply, on %s', async (path, call, reply) => {
    expect(bare((await post(path, call)).text)).toMatch(
      new RegExp(`"(arguments|input)":"?${RegExp.escape(VALUE)}`),
    );
    expect(bare((await post(path, reply)).text)).toMatch(
      new RegExp(`"(content|text)":"${RegExp.escape(VALUE)}`),
    );
  });

  test.each(ASKS(true))('in a streamed call, on %s', async (path, call) => {
    const { text } = await post(path, { ...call, stream: true });
    const pieces = Array.from(
      text.matchAll(/"(?:arguments|partial_json|delta)":"((?:[^"\\]|\\.)*)"/g),
      ([, piece]) => piece,
    );
    expect(bare(path === '/api/chat' ? text : pieces.join(''))).toContain(VALUE);
  });

  test('in what a response repeats of its request, with each event on one line', async () => {
    const [, call] = ASKS(true)[1];
    const { text } = await post('/v1/responses', { ...call, metadata: 'VALUE', stream: true });
    const last = text.trimEnd().split('\n').at(-1);
    expect(last).toContain(`"parameters":${SCHEMA}`);
    expect(last).toContain(`"metadata":${VALUE}`);
  });

  test.each([
    ['/v1/chat/completions', { tool_calls: [{ id: 'a', function: { name: 'act', arguments: 'VALUE' } }] }],
    [
      '/v1/messages',
      {
        content: [
          { type: 'text', text: '\\"{[é' },
          { type: 'tool_use', id: 'a', name: 'act', input: 'VALUE' },
        ],
      },
    ],
    ['/api/chat', { tool_calls: [{ function: { name: 'act', arguments: 'VALUE' } }] }],
  ])('in the calls of a history, on %s', async (path, turn) => {
    const asked = watchEngine();
    const messages = [...HI, { role: 'assistant', ...turn }, ...HI];
    await post(path, { messages, max_tokens: 1, options: { num_predict: 1 } });
    expect(asked().messages[1].toolCalls[0].arguments).toBe(VALUE);
  });

  test('in a body that comes in many pieces, with a key that comes twice', async () => {
    const asked = watchEngine();
    const start = JSON.stringify({ user: '\\"'.repeat(100_001), prompt: 'a', max_tokens: 1 }).slice(0, -1);
    await send('/v1/completions', `\uFEFF${start},"json_schema":{"a":{}},"json_\\u0073chema":${SCHEMA}}`);
    expect(asked().format.schema).toBe(SCHEMA);
  });

  test('to a remote engine, which is told of strict and given no stop string', async () => {
    const asked = watchEngine();
    const [[path, call, reply]] = ASKS(true);
    await post(path, { ...call, ...reply, stop: '}', max_tokens: 1 });
    const { body, unsupported } = remoteRequest(
      { id: 'a', name: 'a', engine: 'a', contextLength: 99 },
      'vllm',
      { ...asked(), messages: unflatten(asked().messages) },
    );
    expect(JSON.stringify(body)).toContain(`"schema":${SCHEMA},"strict":true`);
    expect(JSON.stringify(body)).toContain(`"parameters":${SCHEMA},"strict":true`);
    expect([body.stop, body.cache_salt, unsupported]).toEqual([
      undefined,
      'gesso-api',
      [expect.stringMatching(/^stop/)],
    ]);
  });
});

describe('strict', () => {
  const UNIQUE = '{"properties":{"a":{"items":{"type":"string"},"uniqueItems":true},"b":{"multipleOf":0.1}}}';

  test.each(ASKS(true))(
    'refuses by name a keyword that it cannot enforce, on %s',
    async (path, call, reply) => {
      // Ollama's `format` has no strict form.
      for (const body of path === '/api/chat' ? [call] : [call, reply]) {
        expect(await post(path, { ...body, stream: true }, UNIQUE)).toEqual({
          status: 400,
          text: expect.stringContaining('uniqueItems at #/properties/a'),
        });
      }
    },
  );

  test("checks a remote engine's reply, and never calls a cut call finished", async () => {
    const mock = await mockServer('vllm');
    await services.remotes.add({ name: 'far', url: mock.url });
    const [{ name }] = services.remotes.models();
    const answering = (fields: object, body: object) => {
      const usage = { prompt_tokens: 9, completion_tokens: 1, prompt_tokens_details: { cached_tokens: 8 } };
      mock.answer = (response) => response.end(sse(delta(fields), { ...finish('stop'), usage }, '[DONE]'));
      return post('/v1/chat/completions', { ...body, model: name }, UNIQUE);
    };
    const calling = (json: string) => ({
      tool_calls: [{ id: 'a', function: { name: 'act', arguments: json } }],
    });
    const [[, call, reply]] = ASKS(true);
    const refusal = { status: 400, text: expect.stringContaining('breaks uniqueItems at #/properties/a') };

    expect(await answering({ content: '{"a":["x"],"b":0.3}' }, reply)).toEqual({
      status: 200,
      text: expect.stringContaining('"cached_tokens":0'),
    });
    expect(await answering({ content: '{"a":["x","x"]}' }, reply)).toEqual(refusal);
    expect(await answering(calling('{"a":["x","x"]}'), call)).toEqual(refusal);
    const { text } = await answering({ content: '{"a":["x","x"]}' }, { ...reply, stream: true });
    expect([text.includes('"finish_reason":"stop"'), text.includes('breaks uniqueItems')]).toEqual([
      false,
      true,
    ]);
    expect((await answering(calling('{"a":["'), call)).text).toContain('"finish_reason":"length"');
  });

  test("checks a diffusion model's call, and refuses it a format", async () => {
    const { name } = await services.library.resolve(await randomDiffusionModel('llada'));
    const [[path, call, reply]] = ASKS(true);
    expect((await post(path, { ...reply, model: name })).status).toBe(400);

    // No diffusion model that runs here writes a call.
    const generate = vi.spyOn(services.inference, 'generate');
    onTestFinished(() => generate.mockRestore());
    const calling = (json: string) => {
      const parts = [toolCall('a', 'act', json)];
      generate.mockImplementation(async function* () {
        yield { type: 'done', result: { ...cancelledResult(), finishReason: 'stop', parts } };
      });
      return post(path, { ...call, tool_choice: 'auto', model: name }, UNIQUE);
    };
    expect((await calling('{"a":["x"]}')).status).toBe(200);
    expect(await calling('{"a":["x","x"]}')).toEqual({
      status: 400,
      text: expect.stringContaining('breaks uniqueItems'),
    });
  });
});
