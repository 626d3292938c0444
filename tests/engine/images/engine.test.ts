import { copyFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import type { Picture } from '../../../contract/images.ts';
import type { Part } from '../../../contract/parts.ts';
import { Activity } from '../../../main/activity/activity.ts';
import { ownerOf } from '../../../main/engine/protocol/prompt-files.ts';
import { Engine } from '../../../main/engine/supervisor/engine.ts';
import { readPicture } from '../../../main/images/read-picture.ts';
import type { GenerationEvent, LocalModel, PromptMessage } from '../../../main/inference/generation.ts';
import { assistant, EXACT, system, user } from '../../support/engine.ts';
import { temporaryHome } from '../../support/home.ts';
import { byKind, toolCall } from '../../support/parts.ts';
import { drawShape } from '../../support/pictures.ts';
import { randomModel } from '../../support/random-model.ts';
import { randomVisionModel, type VisionArchitecture } from '../../support/random-projector.ts';
import { randomBert } from '../embeddings/random-bert.ts';
import { requestOf, validatorOf, type Asked } from '../process/formats/structured/support.ts';

const SHEET = { width: 192, height: 144 };
const circle = await readPicture(drawShape('circle', 'red', SHEET), 'circle.png');
const square = await readPicture(drawShape('square', 'blue', SHEET), 'square.png');
const pictures = [circle, square];

const image = ({ hash }: Picture): Part => ({ type: 'image', hash, name: 'picture.png' });
const showing = (picture: Picture): PromptMessage => ({
  role: 'user',
  parts: [image(picture), { type: 'text', text: 'What is it?' }],
});

async function modelOf(architecture: VisionArchitecture, options = {}): Promise<LocalModel> {
  const { model, projector } = await randomVisionModel(architecture);
  const all = { ...EXACT, contextLength: 2048, imageTokens: 100, ...options };
  return { name: architecture, files: { weights: [model], projector }, options: all };
}

function open(model: LocalModel, cacheFolder?: string) {
  const engine = new Engine({ activity: new Activity(), cacheFolder });
  async function ask(
    messages: PromptMessage[],
    more: Asked = {},
    stopsAt?: (event: GenerationEvent) => boolean,
  ) {
    const stop = new AbortController();
    const events: GenerationEvent[] = [];
    for await (const event of engine.generate(
      model,
      requestOf({ messages, pictures, ...more }),
      stop.signal,
    )) {
      events.push(event);
      if (stopsAt?.(event)) stop.abort();
    }
    const { result } = events.at(-1);
    const images = result.dispatch.map(({ kind }) => kind).filter((kind) => kind.startsWith('image.'));
    return { ...byKind(result), events, images };
  }
  return { engine, ask };
}

function openForTest(...given: Parameters<typeof open>) {
  const opened = open(...given);
  onTestFinished(() => opened.engine.close());
  return opened;
}

describe.each(['qwen35', 'gemma4'] as const)('%s', async (architecture) => {
  const model = await modelOf(architecture);
  const { engine, ask } = open(model);
  afterAll(() => engine.close());

  test('encodes a picture once, for a later turn, another chat and a prompt in which it has moved', async () => {
    const first = await ask([showing(circle)]);
    const count = (messages) => engine.countTokens(model, requestOf({ messages, pictures }));
    const cells = first.usage.prompt_tokens - (await count([user('What is it?')]));
    expect(first.images).toEqual(['image.encoded.cpu']);
    expect(await count([showing(circle)])).toBe(first.usage.prompt_tokens);
    // The budget, and a marker on each side.
    expect(cells).toBeGreaterThan(70);
    expect(cells).toBeLessThanOrEqual(102);

    const progress = first.events.filter(({ type }) => type === 'reading');
    const completed = progress.map((event) => event.completed);
    expect(progress.some(({ picture }) => picture)).toBe(true);
    expect(completed).toEqual(completed.toSorted((low, high) => low - high));

    const later = await ask([showing(circle), assistant('A ball.'), user('Sure?')]);
    expect(later.images).toEqual(['image.reused']);
    expect(later.usage.cached_tokens).toBeGreaterThan(cells);

    const other = await ask([showing(square)]);
    expect(other.images).toEqual(['image.encoded.cpu']);
    expect(other.tokens).not.toEqual(first.tokens);

    const moved = [system('Be brief.'), showing(circle)];
    const [own, foreign] = [await ask(moved), await ask(moved, { origin: 'api' })];
    expect([own.images, foreign.images]).toEqual([['image.cached.memory'], ['image.encoded.cpu']]);
    expect(own.tokens).toEqual(foreign.tokens);
  });

  test("follows a schema after a picture, and calls a tool after one in a tool's result", async () => {
    const schema = {
      type: 'object',
      properties: { round: { type: 'boolean' } },
      required: ['round'],
      additionalProperties: false,
    };
    const settings = { max_tokens: 200 };
    const { text } = await ask([showing(circle)], {
      format: { type: 'schema', schema },
      settings: { ...settings, thinking: false },
    });
    expect(validatorOf(schema)(text)).toBe('');

    const round = (picture: Picture): PromptMessage[] => [
      user('Look.'),
      { role: 'assistant', parts: [toolCall('a', 'look', '{"round":true}')] },
      { role: 'tool', parts: [{ type: 'tool-result', callId: 'a', text: 'Here.' }, image(picture)] },
    ];
    const tools = [{ name: 'look', parameters: schema }];
    const asked = { tools, toolChoice: { name: 'look' }, settings: { ...settings, thinking: false } };
    const { toolCalls, images } = await ask(round(square), asked);
    expect(images).toHaveLength(1);
    expect(validatorOf(schema)(toolCalls[0].arguments)).toBe('');
  });

  test('gives a trace of tokens alone, from which a branch goes on as the reply did', async () => {
    const settings = { repeat_penalty: 1.3 };
    const { trace, tokens } = await ask([showing(circle)], { trace: true, settings });
    expect(Math.min(...trace.prompt)).toBeGreaterThanOrEqual(0);
    const inheritedTokens = { tokens: tokens.slice(0, 4), known: 0, vocabularySize: trace.glossary.size };
    const branch = await ask([showing(circle)], {
      inheritedTokens,
      settings: { ...settings, max_tokens: 12 },
    });
    expect(branch.tokens).toEqual(tokens.slice(4));
    expect(branch.images).toEqual(['image.reused']);
  });
});

test('a restart encodes no picture again, and an erased chat takes its pictures along', async () => {
  const [model, folder] = [await modelOf('qwen35'), temporaryHome()];
  const chat = [system('Be brief. '.repeat(20)), showing(circle)];
  const before = openForTest(model, folder);
  const first = await before.ask(chat, { owner: 'chat' });
  await before.ask([showing(square)], { ephemeral: true });
  await before.engine.close();
  expect(readdirSync(folder).map(ownerOf)).toEqual(['chat', 'chat']);

  const { engine, ask } = openForTest(model, folder);
  expect(await ask(chat, { owner: 'chat' })).toMatchObject({
    images: ['image.reused'],
    tokens: first.tokens,
  });
  expect((await ask([showing(circle)], { owner: 'chat' })).images).toEqual(['image.cached.disk']);
  await ask([showing(square)], { owner: 'secret', ephemeral: true });
  await engine.forget((owner) => owner === 'secret');
  expect((await ask([showing(square)])).images).toEqual(['image.encoded.cpu']);

  const smaller = { ...model, options: { ...model.options, imageTokens: 64 } };
  const again = await openForTest(smaller, folder).ask(chat, { owner: 'chat' });
  expect(again.images).toEqual(['image.encoded.cpu']);
  expect(again.usage.prompt_tokens).toBeLessThan(first.usage.prompt_tokens);
});

test('a request that is cancelled at its picture ends, and the next has a picture that fits the batch', async () => {
  const { ask } = openForTest(await modelOf('gemma4', { batchSize: 96, imageTokens: 200 }));
  const endless = { settings: { max_tokens: -1 } };
  const cancelled = await ask(
    [showing(circle)],
    endless,
    (event) => event.type === 'reading' && !!event.picture,
  );
  expect(cancelled.finishReason).toBe('cancelled');
  expect((await ask([showing(square)])).images).toEqual(['image.budget-capped', 'image.encoded.cpu']);
});

test('a projector that arrives is used, and one that is damaged fails only the requests with a picture', async () => {
  const { files, ...rest } = await modelOf('qwen35');
  const model: LocalModel = { ...rest, files: { weights: files.weights } };
  const { engine, ask } = openForTest(model);
  await engine.load(structuredClone(model));
  model.files.projector = join(temporaryHome(), 'mmproj.gguf');
  copyFileSync(files.projector, model.files.projector);
  expect((await ask([showing(circle)])).images).toEqual(['image.encoded.cpu']);

  writeFileSync(model.files.projector, 'Not found');
  await expect(ask([showing(square)])).rejects.toThrow(
    /cannot see images, since its projector .*mmproj\.gguf/,
  );
  expect((await ask([user('Hello')])).tokens).toHaveLength(16);
});

test('a model that cannot see refuses a picture, and is not loaded for that', async () => {
  const seeing = await modelOf('qwen35');
  const { projector } = seeing.files;
  const models = [
    [{ files: { weights: [await randomModel('llama')] } }, 'Choose a model that can'],
    [
      { files: { weights: [await randomModel('llada', { mask: true })], projector } },
      'Choose a model that can',
    ],
    [{ files: { weights: [await randomBert(1)], projector } }, 'Choose a model that can'],
    [{ options: { vision: false } }, 'is off in its load options'],
  ] as const;
  for (const [changes, reason] of models) {
    const model = { ...seeing, ...changes };
    const { engine, ask } = openForTest(model);
    const refusal = { code: 'invalid', message: expect.stringMatching(`cannot see images.*${reason}`) };
    await expect(ask([showing(circle)])).rejects.toMatchObject(refusal);
    const request = requestOf({ messages: [showing(circle)], pictures });
    await expect(engine.countTokens(model, request)).rejects.toMatchObject(refusal);
    expect(engine.pid).toBeUndefined();
  }
});
