// How each protocol's images reach a model. A remote double stands in for one, so that nothing is encoded.
import { createServer } from 'node:http';
import { once } from 'node:events';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { MOST_BYTES } from '../../../main/frontends/api/http/body.ts';
import { DecoderProcess } from '../../../main/images/decoder-process.ts';
import { readPicture } from '../../../main/images/read-picture.ts';
import { mockServer } from '../../inference/remotes/mock-server.ts';
import { temporaryHome } from '../../support/home.ts';
import { drawShape } from '../../support/pictures.ts';
import { seeingModelIn } from '../../support/random-projector.ts';
import { failureOf, HI, serveApi } from './support.ts';

const { anthropic, ollama, openai, send, services, watchEngine } = await serveApi([]);

const PNG = drawShape('circle', 'red', { width: 800, height: 400 });
const BASE64 = PNG.toString('base64');
const DATA_URL = `data:image/png;base64,${BASE64}`;
const PICTURE = await readPicture(PNG, 'circle');
const IMAGE = { type: 'image', hash: PICTURE.hash, name: expect.any(String) };
const ANSWER = { role: 'assistant', content: 'No.' };
const text = (words: string) => ({ type: 'text', text: words });

let engines = 0;
async function remoteModel(inputs = ['text', 'image']) {
  const data = [{ id: 'm', architecture: { input_modalities: inputs } }];
  const { url } = await mockServer('other', { '/v1/models': { data } });
  const { name, models } = await services.remotes.add({ url, name: `box${engines++}` });
  onTestFinished(() => void services.remotes.remove(name));
  return models[0].name;
}

/** A route, its field of messages, and a user's message with an image between two texts. */
const ROUTES = [
  [
    '/v1/chat/completions',
    'messages',
    (url) => ({ content: [text('Is'), { type: 'image_url', image_url: { url } }, text('red?')] }),
  ],
  [
    '/v1/responses',
    'input',
    (url) => ({
      content: [
        { type: 'input_text', text: 'Is' },
        { type: 'input_image', image_url: url },
        { type: 'input_text', text: 'red?' },
      ],
    }),
  ],
  [
    '/v1/messages',
    'messages',
    (url) => {
      const source = url.startsWith('http') ? { type: 'url', url } : { type: 'base64', data: url };
      return { content: [text('Is'), { type: 'image', source }, text('red?')] };
    },
  ],
  ['/api/chat', 'messages', (url) => ({ content: 'Is[img]red?', images: [url] })],
] as const;

describe.each(ROUTES)('%s', (path, field, fieldsOf) => {
  const showing = (url: string) => ({ role: 'user', ...fieldsOf(url) });
  const ask = (model: string, messages: object[]) =>
    send(path, {
      model,
      [field]: messages,
      stream: false,
      ...(path === '/v1/messages' && { max_tokens: 9 }),
    });
  const about = (warnings: string[] = []) => warnings.filter((warning) => warning.includes(field));

  test('gives an image its place, and sends one that comes twice once', async () => {
    const asked = watchEngine();
    const wrapped = BASE64.replaceAll(/.{76}/g, '$&\r\n');
    const { status, body } = await ask(await remoteModel(), [showing(DATA_URL), ANSWER, showing(wrapped)]);
    expect([status, about(body.warnings)]).toEqual([200, []]);
    const pieces = [text('Is'), IMAGE, text('red?')];
    expect(asked()).toMatchObject({ messages: [{ pieces }, {}, { pieces }], pictures: [PICTURE] });
  });

  test('never fetches an address', async () => {
    let visits = 0;
    const site = createServer((_, response) => response.end(PNG, () => visits++)).listen(0, '127.0.0.1');
    onTestFinished(() => void site.close());
    await once(site, 'listening');
    const { status, body } = await ask(await remoteModel(), [
      showing(`http://127.0.0.1:${site.address().port}/circle.png`),
    ]);
    expect([status, visits]).toEqual([400, 0]);
    expect(body.error.message ?? body.error).toMatch(/^\w+\[0\]\.\w+\[\d\] .* never fetches an address/);
  });

  test('refuses a damaged image in the question, and leaves it out of a history', async () => {
    const [model, asked] = [await remoteModel(), watchEngine()];
    const damaged = showing(PNG.subarray(0, 200).toString('base64'));
    const refusal = await ask(model, [...HI, ANSWER, damaged]);
    expect(refusal.status).toBe(400);
    expect(refusal.body.error.message ?? refusal.body.error).toMatch(/^\w+\[2\].* cannot be read/);

    const { body } = await ask(model, [damaged, ANSWER, ...HI]);
    expect(asked().messages[0]).toEqual({ role: 'user', content: 'Is\n[Image left out]\nred?' });
    expect(about(body.warnings)).toEqual([expect.stringMatching(/cannot be read.*left out/)]);
  });
});

const imageBlock = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: BASE64 } };
const imageUrl = (fields: object = {}) => ({ type: 'image_url', image_url: { url: DATA_URL, ...fields } });
const inputImage = (fields: object = {}) => ({ type: 'input_image', image_url: DATA_URL, ...fields });
const saying = (...content: object[]) => [{ role: 'user', content }];

test.each([
  [
    '/v1/chat/completions',
    'messages',
    { role: 'tool', tool_call_id: 'a', content: [imageUrl(), text('Here')] },
  ],
  [
    '/v1/responses',
    'input',
    {
      type: 'function_call_output',
      call_id: 'a',
      output: [inputImage(), { type: 'input_text', text: 'Here' }],
    },
  ],
  [
    '/v1/messages',
    'messages',
    ...saying({ type: 'tool_result', tool_use_id: 'a', content: [imageBlock, text('Here')] }),
  ],
  ['/api/chat', 'messages', { role: 'tool', content: 'Here', images: [BASE64] }],
])("an image follows the text of its tool's result, on %s", async (path, field, result) => {
  const asked = watchEngine();
  await send(path, {
    model: await remoteModel(),
    max_tokens: 9,
    stream: false,
    [field]: [...HI, ANSWER, result],
  });
  expect(asked().messages.at(-1)).toMatchObject({ role: 'tool', pieces: [text('Here'), IMAGE] });
});

test.each([
  ['a path', imageUrl({ url: '/home/me/circle.png' }), /never fetches an address or opens a file/],
  ['text in a data URL', imageUrl({ url: 'data:image/svg+xml,<svg/>' }), /not in base64/],
  ['no bytes', imageUrl({ url: 'data:image/png;base64,' }), /is empty/],
  ['an unknown detail', imageUrl({ detail: 'fine' }), /image_url\.detail/],
  ['audio', { type: 'input_audio' }, /no audio/],
])('%s is refused, with the field', async (_, part, cause) => {
  const failure = await failureOf(
    openai.chat.completions.create({ model: await remoteModel(), messages: saying(part) }),
  );
  expect(failure).toMatchObject({
    status: 400,
    param: expect.stringContaining('messages[0].content[0]'),
    message: expect.stringMatching(cause),
  });
});

test('a low detail shrinks an image, and an original one is named as unused', async () => {
  const [model, asked] = [await remoteModel(), watchEngine()];
  const sizes = () => asked().pictures.map(({ width, height }) => [width, height]);
  const details = ['low', 'high', 'original'].map((detail) => ({ detail }));
  const expected = [
    [512, 256],
    [800, 400],
  ];

  const chat = await openai.chat.completions.create({ model, messages: saying(...details.map(imageUrl)) });
  expect(sizes()).toEqual(expected);
  expect(chat.warnings).toContainEqual(
    expect.stringMatching(/: messages\[\].content\[\].image_url.detail\.$/),
  );
  const response = await openai.responses.create({ model, input: saying(...details.map(inputImage)) });
  expect(sizes()).toEqual(expected);
  expect(response.warnings).toContainEqual(expect.stringMatching(/: input\[\].content\[\].detail\.$/));
});

test('an image that may not be scaled is refused, and one in a system message is left out', async () => {
  const model = await remoteModel();
  const messages = saying({ ...imageBlock, transformations: { oversized_image: 'error' } });
  const failure = await failureOf(anthropic.messages.create({ model, max_tokens: 9, messages }));
  expect(failure.message).toContain('oversized_image can only be downsize');
  const { warnings } = await openai.chat.completions.create({
    model,
    messages: [{ role: 'system', content: [imageUrl()] }, ...HI],
  });
  expect(warnings).toContainEqual(expect.stringContaining("only a user's message or a tool's result"));
});

test('a stored response keeps its image, for a model that can see', async () => {
  const [model, blind, asked] = [await remoteModel(), await remoteModel(['text']), watchEngine()];
  const { id } = await openai.responses.create({ model, input: saying(inputImage()) });
  await openai.responses.create({ model: blind, previous_response_id: id, input: 'And?' });
  expect(asked().messages[0]).toEqual({ role: 'user', content: '[Image left out]' });
  await openai.responses.create({ model, previous_response_id: id, input: 'And?' });
  expect(asked()).toMatchObject({ messages: [{ pieces: [IMAGE] }, {}, {}], pictures: [PICTURE] });
});

test("Ollama's generate puts images before the prompt, and its context notes that they are left out", async () => {
  const [model, asked] = [await remoteModel(), watchEngine()];
  const { context } = await ollama.generate({ model, prompt: 'Red?', images: [PNG] });
  expect(asked().messages).toMatchObject([{ pieces: [IMAGE, text('Red?')] }]);
  await ollama.generate({ model, prompt: '', images: [PNG], context });
  expect(asked().messages).toMatchObject([{ content: '[Image left out]\nRed?' }, {}, { pieces: [IMAGE] }]);
  const failure = await failureOf(ollama.generate({ model, prompt: 'Red?', images: [PNG], raw: true }));
  expect(failure.error).toBe('images cannot go with a raw prompt.');
});

test('each protocol says which models can see', async () => {
  const advertised = async (model: string) => [
    (await openai.models.retrieve(model)).architecture.input_modalities.includes('image'),
    (await anthropic.models.retrieve(model)).capabilities.image_input.supported,
    (await ollama.show({ model })).capabilities.includes('vision'),
  ];
  expect(await advertised(await remoteModel())).toEqual([true, true, true]);
  expect(await advertised(await remoteModel(['text']))).toEqual([false, false, false]);
});

test('with "See images" off a conversation goes on without its images, unless a preset turns that on', async () => {
  const { name: model } = await services.library.resolve(await seeingModelIn(temporaryHome()));
  const { load } = services.preferences.current.value;
  services.preferences.update({ load: { ...load, vision: false } });
  onTestFinished(() => void services.preferences.update({ load }));
  services.presets.create({ name: 'Seeing', load: { vision: true } });
  expect((await ollama.show({ model })).capabilities).not.toContain('vision');

  const asked = watchEngine();
  const body = { model, max_tokens: 1, messages: [...saying(imageUrl()), ANSWER, ...HI] };
  await openai.chat.completions.create(body);
  expect(asked().messages[0].content).toBe('[Image left out]');
  await openai.chat.completions.create({ ...body, preset: 'Seeing' });
  expect(asked().messages[0].pieces).toEqual([IMAGE]);
});

test('an image is decoded once for the API, whether or not the user has attached it', async () => {
  const [model, file] = [await remoteModel(), drawShape('square', 'teal')];
  await services.attachments.add('private.png', file);
  using decode = vi.spyOn(DecoderProcess.prototype, 'decode');
  const ask = () => ollama.generate({ model, prompt: 'Teal?', images: [file] });
  await ask();
  await ask();
  expect(decode).toHaveBeenCalledOnce();
});

describe('a body', () => {
  /** A PNG may have anything after its end. */
  const padded = (bytes: number) => Buffer.concat([PNG, Buffer.alloc(bytes, 0xff)]).toString('base64');
  const bodyOf = (model: string, images: string[]) =>
    JSON.stringify({ model, stream: false, messages: [{ role: 'user', images }] });

  test('may be larger for its images, even with their slashes escaped', async () => {
    const asked = watchEngine();
    const large = padded(MOST_BYTES.besidesImages);
    const body = bodyOf(await remoteModel(), [large, BASE64, 'ESCAPED']);
    const { status } = await send(
      '/api/chat',
      body.replace('ESCAPED', padded(99_999).replaceAll('/', '\\/')),
    );
    expect(status).toBe(200);
    expect(asked().messages).toMatchObject([{ pieces: [IMAGE, IMAGE, IMAGE] }]);
  });

  test('has limits of its own for them', async () => {
    const model = await remoteModel();
    expect(await send('/api/chat', bodyOf(model, ['A'.repeat(MOST_BYTES.whole)]))).toMatchObject({
      status: 413,
      body: { error: expect.stringContaining('80 MB with its images') },
    });
    const messages = saying(...Array(501).fill(imageUrl({ url: 'AAAA' })));
    expect((await failureOf(openai.chat.completions.create({ model, messages }))).message).toContain(
      '500 images',
    );
  });

  test('has a limit for what they take once decoded', async () => {
    const { pictures } = MOST_BYTES;
    MOST_BYTES.pictures = PICTURE.bytes.length;
    onTestFinished(() => void Object.assign(MOST_BYTES, { pictures }));
    const messages = saying(imageUrl(), imageUrl(), imageUrl({ detail: 'low' }));
    const failure = await failureOf(openai.chat.completions.create({ model: await remoteModel(), messages }));
    expect(failure.message).toMatch(/content\[2\] is past the limit of .* of decoded images/);
  });

  test('keeps the last of two long values under one key, and a long key', async () => {
    const [model, asked] = [await remoteModel(), watchEngine()];
    const [first, last] = ['a'.repeat(20_000), 'b'.repeat(20_000)];
    const document = (fields: string) => `{"type":"document","source":{"type":"text",${fields}}}`;
    const content = [`"data":"${first}","data":"${last}"`, `"data":"${first}","data":"c","${last}":1`];
    const messages = `[{"role":"user","content":[${content.map(document).join()}]}]`;
    await send('/v1/messages', `{"model":"${model}","max_tokens":9,"messages":${messages}}`);
    expect(asked().messages[0].content).toBe(`${last}\nc`);
  });
});
