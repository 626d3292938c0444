import { readFileSync } from 'node:fs';
import OpenAI from 'openai';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { textParts } from '../../../contract/parts.ts';
import { readPicture } from '../../../main/images/read-picture.ts';
import type { GenerationRequest } from '../../../main/inference/generation.ts';
import { openServices } from '../../../main/services/services.ts';
import { assistant, EXACT, system, user } from '../../support/engine.ts';
import { gesso, startGesso, temporaryHome } from '../../support/home.ts';
import { drawShape } from '../../support/pictures.ts';
import { randomModel } from '../../support/random-model.ts';
import { randomVisionModel } from '../../support/random-projector.ts';
import { eventually } from '../../support/services.ts';
import { findLlamaServer, NO_LLAMA_SERVER, startLlamaServer } from './llama-server.ts';
import { replyFrom, requestWith } from './support.ts';

const KEY = 'sk-gesso-test-4f1c';
const NAME = 'random-llama@lab';
const required = process.env.CI === 'true' && process.platform === 'linux';
const lacking = findLlamaServer() === undefined && !required;

describe.skipIf(lacking)(`a real llama-server${lacking ? ` (skipped: ${NO_LLAMA_SERVER})` : ''}`, () => {
  const home = temporaryHome();
  const services = openServices({ home });
  const ask = (...request: Parameters<typeof requestWith>) =>
    replyFrom(services, NAME, requestWith(...request));
  let server: Awaited<ReturnType<typeof startLlamaServer>>;

  beforeAll(async () => {
    const flags = ['--api-key', KEY, '--ctx-size', '512', '--parallel', '1', '--flash-attn', 'off'];
    server = await startLlamaServer(await randomModel('llama'), [
      ...flags,
      '--embeddings',
      '--pooling',
      'mean',
    ]);
    const added = await gesso(['remote', 'add', server.url, '--name', 'lab', '--key-stdin'], {
      home,
      input: `${KEY}\n`,
    });
    expect(added).toEqual({
      code: 0,
      stdout: `${NAME}\n`,
      stderr: 'Added lab (llama-server), with 1 model.\n',
    });
    return server.stop;
  });
  afterAll(services.close);

  test('is not added with a wrong key, or none', async () => {
    await expect(services.remotes.add({ url: server.url })).rejects.toThrow('needs a key');
    await expect(services.remotes.add({ url: server.url, key: 'wrong' })).rejects.toThrow('refused the key');
    expect(services.remotes.models()).toMatchObject([{ name: NAME, vision: false }]);
  });

  test('says what the same model says here, under the same settings', async () => {
    const { name } = await services.library.resolve(await randomModel('llama'));
    services.preferences.update({ load: EXACT });
    const plain = await replyFrom(services, name);
    const banned = { logit_bias: { [plain.tokens[0]]: '-inf' as const } };
    const texts = new Set<string>();
    for (const patch of [
      {},
      banned,
      { repeat_penalty: 5, repeat_last_n: -1 },
      { stop: [plain.text.slice(4, 6)] },
    ]) {
      const request = requestWith({ max_tokens: 40, ...patch });
      const [remote, local] = [
        await replyFrom(services, NAME, request),
        await replyFrom(services, name, request),
      ];
      expect(remote).toMatchObject({ text: local.text, finishReason: local.finishReason, notices: [] });
      expect(remote.usage.prompt_tokens).toBe(local.usage.prompt_tokens);
      texts.add(remote.text);
    }
    expect(texts.size).toBe(4);
    expect(await services.inference.countTokens(services.chooseModel(NAME), requestWith())).toBe(
      plain.usage.prompt_tokens,
    );
  });

  test('takes a seed and every sampler that it has, and the others are named', async () => {
    const wild = {
      temperature: 1.2,
      typical_p: 0.9,
      xtc_probability: 0.1,
      dry_multiplier: 1,
      dry_penalty_last_n: -1,
    };
    const [a, b, c] = [
      await ask({ ...wild, seed: 1 }),
      await ask({ ...wild, seed: 2 }),
      await ask({ ...wild, seed: 1 }),
    ];
    expect(c).toMatchObject({ text: a.text, notices: [] });
    expect(b.text).not.toBe(a.text);
    expect((await ask({ top_a: 0.2, lz_penalty: 0.1 })).notices).toEqual([
      'lab (llama-server) cannot be given top_a, lz_penalty, so this reply is made without.',
    ]);
  });

  test('follows a grammar and a schema, completes a raw prompt, continues a reply, and embeds', async () => {
    expect((await ask({}, { format: { type: 'grammar', gbnf: 'root ::= "yes" | "no"' } })).text).toMatch(
      /^(yes|no)$/,
    );
    const schema = {
      type: 'object',
      properties: { n: { const: 7 } },
      required: ['n'],
      additionalProperties: false,
    };
    expect(
      (await ask({ max_tokens: 400 }, { format: { type: 'schema', schema: JSON.stringify(schema) } })).text,
    ).toMatch(/"n"\s*:\s*7/);
    expect((await ask({}, { raw: { prompt: 'abc' } })).usage).toMatchObject({
      prompt_tokens: 3,
      completion_tokens: 12,
    });

    const whole = (await ask()).text;
    const replyPrefix = { parts: textParts(whole.slice(0, 4)) };
    expect((await ask({ max_tokens: 8 }, { replyPrefix })).text).toBe(whole.slice(4));

    const { embeddings } = await services.inference.embed(services.chooseModel(NAME), ['one', 'two']);
    expect(embeddings.map((vector) => Math.hypot(...vector))).toEqual([expect.closeTo(1), expect.closeTo(1)]);
  });

  test("a chat that is too long is trimmed and the user told, and the API's is refused", async () => {
    const turn = [user('a question '.repeat(8)), assistant('an answer')];
    const messages = [system('Be brief.'), ...Array.from({ length: 8 }, () => turn).flat(), user('And?')];
    const more: Partial<GenerationRequest> = { messages };
    expect((await ask({}, more)).notices).toEqual([
      expect.stringMatching(/^The oldest \d+ messages did not fit/),
    ]);
    await expect(ask({}, { messages, origin: 'api' })).rejects.toMatchObject({ code: 'context-overflow' });
  });

  test('answers on the command line and through our API, which never show the key', async () => {
    const expected = (await ask()).text;
    const run = await gesso(
      ['run', '-m', NAME, '--temperature', '0', '--max-tokens', '12', '--json', 'Hello'],
      { home },
    );
    expect(JSON.parse(run.stdout)).toMatchObject({
      text: expected,
      dispatch: [{ kind: 'remote.llama-server' }],
    });
    const listed = await gesso(['remote', 'list', '--json'], { home });
    expect(JSON.parse(listed.stdout)).toMatchObject([{ name: 'lab', hasKey: true, problem: null }]);

    const serving = startGesso(['serve', '--port', '0'], { home });
    onTestFinished(() => void serving.child.kill());
    const client = new OpenAI({
      baseURL: `${(await eventually(() => serving.output.stdout)).trim()}/v1`,
      apiKey: 'none',
    });
    expect((await client.models.list()).data.map(({ id }) => id)).toContain(NAME);
    const options = { model: NAME, temperature: 0, max_tokens: 12, logprobs: true, top_logprobs: 2 };
    const { choices } = await client.chat.completions.create({
      ...options,
      messages: [{ role: 'user', content: 'Hello' }],
    });
    expect(choices[0].message.content).toBe(expected);
    expect(choices[0].logprobs?.content?.map(({ token }) => token).join('')).toBe(expected);

    expect(
      JSON.stringify([run, listed, serving.output, readFileSync(services.paths.log, 'utf8')]),
    ).not.toContain(KEY);
  });

  test("follows a preset's system prompt and settings", async () => {
    const [systemPrompt, settings] = ['Be brief', { temperature: 0, max_tokens: 20, repeat_penalty: 5 }];
    services.presets.create({ name: 'Brief', systemPrompt, settings });
    const run = await gesso(['run', '-m', NAME, '--preset', 'Brief', '--json', 'Hello'], { home });
    const [byHand, plain] = [
      await ask(settings, { messages: [system(systemPrompt), user('Hello')] }),
      await ask({ temperature: 0, max_tokens: 20 }),
    ];
    const { text, usage } = JSON.parse(run.stdout);
    expect([text, usage.prompt_tokens]).toEqual([byHand.text, byHand.usage.prompt_tokens]);
    expect(byHand.text).not.toBe(plain.text);
  });

  test('that has gone is reported, and keeps its models', async () => {
    await server.stop();
    await expect(ask()).rejects.toThrow(/^lab could not be reached at http:\S+\/v1 \(/);
    await services.remotes.refresh();
    expect(services.remotes.list.value).toMatchObject([
      { problem: expect.stringContaining('reached'), models: [{ name: NAME }] },
    ]);
  });
});

test.skipIf(lacking)('a real llama-server with a projector says that it sees, and reads images', async () => {
  const { model, projector } = await randomVisionModel('qwen35');
  const server = await startLlamaServer(model, [
    '--mmproj',
    projector,
    '--ctx-size',
    '2048',
    '--parallel',
    '1',
  ]);
  onTestFinished(server.stop);
  const services = openServices({ home: temporaryHome() });
  onTestFinished(services.close);
  const [remote] = (await services.remotes.add({ url: server.url })).models;
  expect(remote.vision).toBe(true);

  const picture = await readPicture(drawShape('circle', 'red', { width: 128, height: 128 }), 'circle');
  const tokensWith = async (...images: object[]) => {
    const messages = [{ role: 'user', parts: [...images, ...textParts('What is it?')] }];
    const request = requestWith({ max_tokens: 1 }, { messages, pictures: [picture] });
    return (await replyFrom(services, remote.name, request)).usage.prompt_tokens;
  };
  const image = { type: 'image', hash: picture.hash, name: 'circle' };
  expect(await tokensWith(image)).toBeGreaterThan((await tokensWith()) + 8);
});
