// What agents and other clients send in their ordinary work.
import { describe, expect, test } from 'vitest';
import { POSITIONS, randomBert } from '../../engine/embeddings/random-bert.ts';
import { mockServer } from '../../inference/remotes/mock-server.ts';
import { randomModel } from '../../support/random-model.ts';
import { failureOf, HI, serveApi } from './support.ts';

const { model, names, openai, ollama, send, services, setPolicy, watchEngine } = await serveApi(
  [await randomModel('llama'), await randomBert(1)],
  { contextLength: 1024 },
);
const embedder = names[1];
const short = { model, max_tokens: 1, stream: false, options: { num_predict: 1 } };

describe('an image for a model that cannot see', () => {
  const ANSWER = { role: 'assistant', content: 'No.' };
  const user = (part: object) => ({ role: 'user', content: [part] });
  const image = { type: 'image', source: { type: 'base64', data: 'AAAA' } };
  const PICTURES = [
    ['/v1/chat/completions', 'messages', user({ type: 'image_url', image_url: { url: 'data:,' } })],
    ['/v1/responses', 'input', user({ type: 'input_image', image_url: 'data:,' })],
    ['/v1/messages', 'messages', user(image)],
    ['/api/chat', 'messages', { role: 'user', images: ['AAAA'] }],
  ] as const;

  test.each(PICTURES)(
    'is left out of a history, and refused in the newest message, on %s',
    async (path, field, picture) => {
      const asked = watchEngine();
      const { body } = await send(path, { ...short, [field]: [picture, ANSWER, ...HI] });
      expect(asked().messages[0].content).toBe('[Image left out]');
      expect(body.warnings).toContainEqual(expect.stringContaining(`left out: ${field}[0].`));
      const refusal = await send(path, { ...short, [field]: [...HI, ANSWER, picture] });
      expect([refusal.status, JSON.stringify(refusal.body)]).toEqual([
        400,
        expect.stringContaining(`${field}[2].`),
      ]);
    },
  );

  const result = (block: object) => user({ type: 'tool_result', tool_use_id: 'a', content: [block] });
  test.each([
    ['/v1/messages', 'messages', result(image), 'Image'],
    ['/v1/messages', 'messages', result({ ...image, type: 'document' }), 'File'],
    [
      '/v1/chat/completions',
      'messages',
      { role: 'tool', tool_call_id: 'a', content: [{ type: 'input_audio' }] },
      'Audio',
    ],
    [
      '/v1/responses',
      'input',
      { type: 'function_call_output', call_id: 'a', output: [{ type: 'input_image' }] },
      'Image',
    ],
  ])("or the like is left out of a tool's newest result, on %s", async (path, field, message, kind) => {
    const asked = watchEngine();
    const { status } = await send(path, { ...short, [field]: [...HI, ANSWER, message] });
    expect([status, asked().messages.at(-1).content]).toEqual([200, `[${kind} left out]`]);
  });
});

test('a tool whose schema refers to nothing is offered, with a warning', async () => {
  const parameters = { type: 'object', properties: { zone: { $ref: '#/$defs/Zone' } } };
  const tools = [{ type: 'function', function: { name: 'clock', parameters } }];
  const { warnings } = await openai.chat.completions.create({ model, max_tokens: 1, messages: HI, tools });
  expect(warnings).toContainEqual(expect.stringContaining('$ref at #/properties/zone of clock'));
});

test('a model on the generic tool format is shown to have tools', async () => {
  const { template, capabilities } = await ollama.show({ model });
  expect([template.includes('tools'), capabilities.includes('tools')]).toEqual([false, true]);
});

test.each([
  ['/v1/chat/completions', { messages: HI }],
  ['/v1/completions', { prompt: 'a' }],
  ['/v1/responses', { input: 'a' }],
  ['/v1/messages', { messages: HI }],
  ['/api/chat', { messages: HI }],
  ['/api/generate', { prompt: 'a' }],
])('store: false keeps a request off the disk, on %s', async (path, body) => {
  const asked = watchEngine();
  await send(path, { ...short, ...body, store: false });
  expect(asked()).toMatchObject({ origin: 'api', ephemeral: true });
  await send(path, { ...short, ...body });
  expect(asked()).toMatchObject({ origin: 'api', ephemeral: false });
});

describe('embeddings', () => {
  test("Ollama's routes truncate a long text and keep its closing token, unless truncate is false", async () => {
    const [fitting, long] = [POSITIONS - 2, POSITIONS * 3].map((count) => 'a '.repeat(count));
    const { embeddings, warnings } = await ollama.embed({ model: embedder, input: [fitting, long] });
    expect(embeddings[1]).toEqual(embeddings[0]);
    expect(warnings).toEqual([expect.stringMatching(/^Truncated .*: input\[1\]\.$/)]);
    expect((await ollama.embeddings({ model: embedder, prompt: long })).embedding).toEqual(embeddings[0]);
    expect(await failureOf(ollama.embed({ model: embedder, input: long, truncate: false }))).toMatchObject({
      status_code: 400,
    });
  });

  test.each([
    ['the fallback', { fallback: model }],
    ['a pattern', { aliases: [{ name: '*', model }] }],
  ])('go to the embedding model when %s is a chat model', async (_, policy) => {
    setPolicy(policy);
    expect((await openai.embeddings.create({ model: 'text-embedding-3-small', input: 'a' })).model).toBe(
      embedder,
    );
    expect((await ollama.embed({ model: 'nomic-embed-text', input: 'a' })).model).toBe(embedder);
  });

  test('and chats each find the only model that can answer them', async () => {
    expect((await send('/v1/embeddings', { input: 'a' })).body.model).toBe(embedder);
    setPolicy({ fallback: embedder });
    expect(
      (await openai.chat.completions.create({ model: 'gpt-4o', messages: HI, max_tokens: 1 })).model,
    ).toBe(model);
  });

  test('of a remote model are truncated too, to nearly all that it takes', async () => {
    const mock = await mockServer('vllm');
    await services.remotes.add({ name: 'far', url: mock.url });
    const [{ name }] = services.remotes.models();
    mock.answer = (response) => {
      const input = mock.bodies.at(-1).input as string[];
      if (input.some(({ length }) => length > 1000))
        return response.writeHead(400).end('{"error":"The maximum context length is 250 tokens."}');
      const data = input.map(({ length }, index) => ({ index, embedding: [length, 1] }));
      return response.end(JSON.stringify({ data }));
    };
    const input = ['short', 'a'.repeat(50_000)];
    const { embeddings, warnings } = await ollama.embed({ model: name, input });
    const [short, cut] = embeddings.map(([length, one]) => Math.round(length / one));
    expect([short, cut > 930 && cut <= 1000]).toEqual([5, true]);
    expect(warnings).toEqual([expect.stringMatching(/^Truncated .*: input\[1\]\.$/)]);
    expect((await send('/api/embed', { model: name, input, truncate: false })).status).toBe(400);
  });
});
