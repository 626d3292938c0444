import { expect, onTestFinished, test } from 'vitest';
import { textParts } from '../../../contract/parts.ts';
import { openServices } from '../../../main/services/services.ts';
import { assistant, user } from '../../support/engine.ts';
import { temporaryHome } from '../../support/home.ts';
import { toolCall } from '../../support/parts.ts';
import { mockServer } from './mock-server.ts';
import { replyFrom, requestWith } from './support.ts';

const PICTURE = { hash: 'a', width: 1, height: 1, type: 'image/jpeg', bytes: Uint8Array.of(1, 2, 3) };
const IMAGE = { type: 'image', hash: 'a', name: 'a.jpg' };
const SENT = { type: 'image_url', image_url: { url: 'data:image/jpeg;base64,AQID' } };
const QUESTION = { role: 'user', parts: [...textParts('Is'), IMAGE, ...textParts('red?')] };
const text = (words: string) => ({ type: 'text', text: words });
const result = (callId: string, ...images: object[]) => ({
  role: 'tool',
  parts: [{ type: 'tool-result', callId, text: 'Taken.' }, ...images],
});
const ROUND = [
  user('Look'),
  { role: 'assistant', parts: [toolCall('c1', 'shoot', '{}'), toolCall('c2', 'shoot', '{}')] },
  result('c1', IMAGE),
  result('c2'),
];

async function connect(...server: Parameters<typeof mockServer>) {
  const mock = await mockServer(...server);
  const services = openServices({ home: temporaryHome() });
  onTestFinished(services.close);
  const [model] = (await services.remotes.add({ url: mock.url, name: 'box' })).models;
  const ask = (messages: object[], origin = 'app') =>
    replyFrom(services, model.name, requestWith({}, { messages, pictures: [PICTURE], origin }));
  return { mock, model, ask };
}

const listing = (...inputs: string[]) => ({
  '/v1/models': { data: [{ id: 'm', architecture: { input_modalities: inputs } }] },
});

test.each([
  ['vllm', {}, null],
  ['sglang', {}, null],
  ['sglang', { '/get_model_info': { has_image_understanding: true } }, true],
  ['sglang', { '/get_model_info': { has_image_understanding: false } }, false],
  ['llamacpp', { '/props': { modalities: { vision: true } } }, true],
  ['other', listing('text', 'image'), true],
  ['other', listing('text'), false],
])('%s says whether its model can see, with %j', async (owner, pages, vision) => {
  expect((await connect(owner, pages)).model.vision).toBe(vision);
});

test.each(['llamacpp', 'vllm', 'sglang', 'other'])('%s gets an image in its place', async (owner) => {
  const { mock, ask } = await connect(owner);
  await ask([QUESTION]);
  expect(mock.bodies[0].messages).toEqual([{ role: 'user', content: [text('Is'), SENT, text('red?')] }]);
});

test("a tool's image follows the round of results, but llama-server takes it in the result", async () => {
  const sentTo = async (owner: string) => {
    const { mock, ask } = await connect(owner);
    await ask(ROUND);
    return mock.bodies[0].messages.slice(2).map(({ role, content }) => [role, content]);
  };
  expect(await sentTo('vllm')).toEqual([
    ['tool', 'Taken.'],
    ['tool', 'Taken.'],
    ['user', [text('From the tool call c1:'), SENT]],
  ]);
  expect(await sentTo('llamacpp')).toEqual([
    ['tool', [text('Taken.'), SENT]],
    ['tool', 'Taken.'],
  ]);
});

test('a model that is known not to see is sent nothing', async () => {
  const { mock, ask } = await connect('other', listing('text'));
  await expect(ask([QUESTION])).rejects.toThrow('m@box cannot see images');
  expect(mock.bodies).toEqual([]);
});

test("a refused image in an API client's history is left out, and any other is an error", async () => {
  const { mock, ask } = await connect('vllm');
  const { answer } = mock;
  mock.answer = (response) =>
    JSON.stringify(mock.bodies.at(-1)).includes('image_url')
      ? response.writeHead(400).end(JSON.stringify({ error: { message: 'm is not a multimodal model' } }))
      : answer(response);
  const history = [QUESTION, assistant('No.'), ...ROUND];

  const { notices } = await ask(history, 'api');
  expect(notices).toContainEqual(expect.stringMatching(/images left out.*not a multimodal model/));
  expect(mock.bodies.at(-1).messages).toMatchObject([
    { content: 'Is\n[Image left out]\nred?' },
    ...[{}, {}, {}],
    { content: 'Taken.\n[Image left out]' },
    { content: 'Taken.' },
  ]);
  await expect(ask([QUESTION], 'api')).rejects.toThrow('not a multimodal model');
  await expect(ask(history, 'app')).rejects.toThrow('not a multimodal model');
});
