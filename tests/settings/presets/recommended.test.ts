import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import type { Audience } from '../../../contract/presets.ts';
import { DEFAULT_SETTINGS, type SettingsPatch } from '../../../contract/settings.ts';
import { gesso } from '../../support/home.ts';
import { servicesWithStarter } from '../../support/starter.ts';

const DIRECT = { temperature: 0.7, top_p: 0.8, top_k: 20, min_p: 0, presence_penalty: 1.5 };
const THINKING = { ...DIRECT, temperature: 1, top_p: 0.95 };

const SILENT_UNLESS_ASKED = '{{ messages[0].content }}{% if enable_thinking %}<think>{% endif %}';

test.each([
  ['app', undefined, { ...DIRECT, thinking: false }],
  ['app', true, { ...THINKING, thinking: true }],
  ['app', null, { ...THINKING, thinking: null }],
  ['api', undefined, { ...THINKING, thinking: null }],
  ['api', false, { ...DIRECT, thinking: false }],
] as [Audience, SettingsPatch['thinking'], SettingsPatch][])(
  'the starter, for the %s with thinking %s',
  async (audience, thinking, expected) => {
    const { presets, starter } = await servicesWithStarter();
    const { settings } = presets.resolve({ model: starter, audience, overrides: { settings: { thinking } } });
    expect(settings).toMatchObject(expected);
  },
);

test('the makers’ settings lie over the file’s, and under a preset and the request', async () => {
  const metadata = { 'general.sampling.temp': 0.3, 'general.sampling.xtc_threshold': 0.25 };
  const { presets, starter, home } = await servicesWithStarter(undefined, { metadata });
  presets.choose(starter, 'app', presets.create({ name: 'Deep', settings: { thinking: true, top_k: 5 } }).id);
  const { settings, origins } = presets.resolve({
    model: starter,
    audience: 'app',
    overrides: { settings: { top_p: 0.5 } },
  });
  expect(settings).toMatchObject({ temperature: 1, min_p: 0, top_k: 5, top_p: 0.5, xtc_threshold: 0.25 });
  expect(origins.settings).toMatchObject({
    xtc_threshold: 'model',
    temperature: 'maker',
    top_k: 'preset',
    top_p: 'request',
  });
  expect((await gesso(['preset', 'show', '-m', starter], { home })).stdout).toMatch(
    /^temperature +the catalogue +1$/m,
  );
});

test('no preset gets the makers’ penalty', async () => {
  const { presets, starter } = await servicesWithStarter();
  presets.create({ name: 'Imported', settings: { repeat_penalty: 1.1, repeat_last_n: -1 } });
  const penalties = presets.list.value.presets.map(({ id, name }) => [
    name,
    presets.resolve({ model: starter, audience: 'api', preset: id }).settings.presence_penalty,
  ]);
  expect(Object.fromEntries(penalties)).toEqual({
    Imported: 0,
    Precise: 0,
    Balanced: 0,
    Storyteller: 0,
    Brainstorm: 0.3,
    Repeatable: 0,
  });
});

test('a generation_config.json beside the model lies over the makers’ settings', async () => {
  const metadata = { 'general.sampling.temp': 0.3, 'general.sampling.top_k': 7 };
  const { presets, library, starter } = await servicesWithStarter(undefined, { metadata });
  const config = join(dirname(library.get(starter).path), 'generation_config.json');
  writeFileSync(config, '{"temperature": 0.4, "presence_penalty": 0}');
  const { settings, origins } = presets.resolve({ model: starter, audience: 'app' });
  expect(settings).toMatchObject({ ...DIRECT, temperature: 0.4, presence_penalty: 0 });
  expect(origins.settings).toMatchObject({ temperature: 'model', presence_penalty: 'model', top_k: 'maker' });
});

test.each([
  ['unsloth/Qwen3.5-4B-GGUF', { ...DIRECT, thinking: false }],
  ['unsloth/Qwen3.5-9B-MTP-GGUF', { ...THINKING, thinking: null }],
  ['acme/Qwen3.5-4B-MTP-GGUF', { temperature: DEFAULT_SETTINGS.temperature, thinking: null }],
])('a model from %s', async (repo, expected) => {
  const { presets, starter } = await servicesWithStarter(repo);
  expect(presets.resolve({ model: starter, audience: 'app' }).settings).toMatchObject(expected);
});

test('whether a reply thinks by default is read from the template that is in use', async () => {
  const { presets, library, starter, model } = await servicesWithStarter();
  expect([starter, model].map((name) => presets.ownSettings(name).thinksByDefault)).toEqual([
    true,
    undefined,
  ]);
  for (const broken of [
    '{% if thinking',
    '{% for _ in range(99999) %}{% for thinking in range(99999) %}{% endfor %}{% endfor %}',
  ])
    expect(presets.ownSettings(starter, broken).thinksByDefault).toBeUndefined();
  await library.changeLoad(starter, { set: { chatTemplate: SILENT_UNLESS_ASKED } });
  expect(presets.resolve({ model: starter, audience: 'api' }).settings).toMatchObject(DIRECT);
});
