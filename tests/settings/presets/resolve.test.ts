import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../contract/settings.ts';
import { temporaryHome } from '../../support/home.ts';
import { randomModel } from '../../support/random-model.ts';
import { finishedReply, testServices } from '../../support/services.ts';

const RECOMMENDED = {
  'general.sampling.temp': 0.6,
  'general.sampling.top_k': 20,
  'general.sampling.top_p': 0.85,
  'general.sampling.sequence': 'temperature;top_k;top_p',
};

/** Services with a model that recommends its own settings, in a folder of its own. */
async function setUp(metadata: Record<string, string | number> = RECOMMENDED) {
  const services = await testServices();
  const folder = temporaryHome();
  const path = join(folder, 'opinionated.gguf');
  copyFileSync(await randomModel('llama', { metadata }), path);
  const { name } = await services.library.resolve(path);
  return { ...services, model: name, plain: services.model, config: join(folder, 'generation_config.json') };
}

test('each layer beats those below it, and every value says where it came from', async () => {
  const { presets, model } = await setUp();
  const { id } = presets.create({
    name: 'Terse',
    settings: { top_k: 5, top_p: 0.5 },
    systemPrompt: 'Be brief.',
    load: { threads: 1, gpuLayers: 0 },
  });
  presets.choose(model, 'app', id);
  const overrides = { settings: { top_p: 0.4, min_p: undefined }, load: { gpuLayers: 3 } };
  const resolved = presets.resolve({ model: model.toUpperCase(), audience: 'app', overrides });

  expect(resolved.settings).toMatchObject({
    min_p: DEFAULT_SETTINGS.min_p,
    temperature: 0.6,
    top_k: 5,
    top_p: 0.4,
  });
  expect(resolved.model.options).toEqual({ contextLength: 65_536, threads: 1, gpuLayers: 3 });
  expect(resolved.systemPrompt).toBe('Be brief.');
  expect(resolved.origins).toEqual({
    settings: { temperature: 'model', samplers: 'model', top_k: 'preset', top_p: 'request' },
    load: { contextLength: 'preferences', threads: 'preset', gpuLayers: 'request' },
    canvas: {},
    systemPrompt: 'preset',
  });
  expect(presets.resolve({ model, audience: 'app', overrides: { systemPrompt: '' } }).systemPrompt).toBe('');
});

test("a model's default reaches neither the API nor another model, and a request can decline it", async () => {
  const { presets, model, plain } = await setUp();
  presets.choose(model, 'app', presets.find('storyteller').id);
  const nameFor = (request: Parameters<typeof presets.resolve>[0]) => presets.resolve(request).preset?.name;
  expect(nameFor({ model, audience: 'app' })).toBe('Storyteller');
  expect(nameFor({ model, audience: 'app', preset: null })).toBeUndefined();
  expect(nameFor({ model: plain, audience: 'app' })).toBeUndefined();
  expect(presets.resolve({ model, audience: 'api' }).settings).toMatchObject({
    xtc_probability: 0,
    top_k: 20,
  });

  presets.choose(model, 'api', presets.find('Precise').id);
  expect([nameFor({ model, audience: 'app' }), nameFor({ model, audience: 'api' })]).toEqual([
    'Storyteller',
    'Precise',
  ]);
});

test("a model's own settings come from its header, over a generation_config.json that may change", async () => {
  const { presets, model, config } = await setUp();
  const own = () => presets.ownSettings(model);
  expect(own().settings).toMatchObject({ temperature: 0.6, top_k: 20, top_p: 0.85 });
  const filters = own().settings.samplers?.filter((stage) =>
    ['temperature', 'top_k', 'top_p', 'min_p'].includes(stage),
  );
  expect(filters).toEqual(['temperature', 'top_k', 'top_p']);

  writeFileSync(config, '\uFEFF{"temperature": 1.2, "repetition_penalty": 1.05, "max_new_tokens": 20}');
  expect(own().settings).toMatchObject({ temperature: 0.6, repeat_penalty: 1.05 });
  expect(own().settings).not.toHaveProperty('max_tokens');

  writeFileSync(config, '{"temperature": ');
  expect(own().warnings).toEqual([expect.stringMatching(/generation_config\.json were not used\. Line 1/)]);
  expect(presets.resolve({ model, audience: 'app' }).settings).toMatchObject({
    top_k: 20,
    repeat_penalty: 1,
  });
});

test('a value in a header that Gesso cannot use is named, and costs only itself', async () => {
  const { presets, model } = await setUp({ 'general.sampling.top_p': 1.5, 'general.sampling.top_k': 7 });
  expect(presets.ownSettings(model)).toEqual({
    settings: { top_k: 7 },
    warnings: ['general.sampling.top_p (1.5) was left out: in Gesso it must be a number from 0 to 1.'],
  });
});

test('a reply records what it ran with, its seed repeats it, and a deleted preset is no silent change', async () => {
  const services = await setUp();
  const { presets, chats, model } = services;
  const { id } = presets.create({
    name: 'Wild',
    settings: { temperature: 5, top_p: 1, max_tokens: 10 },
    systemPrompt: 'Be wild.',
  });
  const chatId = chats.start('Hi', model, { preset: id, systemPrompt: '', settings: { top_k: 30 } });
  const first = await finishedReply(services, chatId);
  expect(first).toMatchObject({
    presetName: 'Wild',
    settings: { temperature: 5, top_k: 30, max_tokens: 10 },
  });

  // With no preset, the record and the system prompt are all that it takes.
  const again = chats.start('Hi', model, {
    preset: null,
    systemPrompt: 'Be wild.',
    settings: first.settings ?? {},
  });
  expect(await finishedReply(services, again)).toMatchObject({
    parts: first.parts,
    usage: { prompt_tokens: first.usage?.prompt_tokens },
  });
  expect([chats.get(chatId).preset, chats.get(again).preset]).toEqual([id, null]);

  presets.remove(id);
  chats.configure(chatId, { preset: id, systemPrompt: '', settings: { max_tokens: 2 } });
  chats.retry(chatId, model);
  expect(await finishedReply(services, chatId)).toMatchObject({
    notices: ['The chosen preset has been deleted, so none was used.'],
    settings: { temperature: 0.6 },
  });
});
