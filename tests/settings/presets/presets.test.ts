import { expect, test } from 'vitest';
import { exportPreset } from '../../../contract/presets.ts';
import { DEFAULT_SETTINGS } from '../../../contract/settings.ts';
import { planStages } from '../../../main/sampler/stages.ts';
import { BUILT_IN_PRESETS } from '../../../main/settings/presets/presets.ts';
import { randomDiffusionModel } from '../../support/diffusion-models.ts';
import { testServices } from '../../support/services.ts';
import { finished, servicesWith } from '../../workspace/canvases/support.ts';

test('names stay unique, and a refused change changes nothing', async () => {
  const { presets } = await testServices();
  const story = presets.create({ name: ' Story\n time ', settings: { top_k: 3 } });
  const made = [
    story,
    presets.create({ name: 'story TIME' }),
    presets.create({ name: 'Precise' }),
    presets.create({}),
  ];
  expect(made.map(({ name }) => name)).toEqual(['Story time', 'story TIME 2', 'Precise 2', 'Untitled']);
  expect(presets.duplicate(story.id)).toMatchObject({ name: 'Story time copy', settings: { top_k: 3 } });

  expect(() => presets.update(story.id, { name: 'untitled', settings: {} })).toThrow(
    'already a preset called "Untitled"',
  );
  expect(() => presets.update(story.id, { name: ' ' })).toThrow('needs a name');
  expect(presets.update(story.id, { name: 'STORY time' })).toEqual({ ...story, name: 'STORY time' });
  expect(() => presets.find('Stroy')).toThrow(/no preset called "Stroy"\. There are .*STORY time/);
});

test('a deleted preset stops applying, and comes back with its choices, even after a restart', async () => {
  const first = await testServices();
  const { id } = first.presets.create({ name: 'Story', systemPrompt: 'Once.' });
  first.presets.choose(first.model, 'api', id);
  first.presets.remove(id);
  expect(first.presets.list.value.choices).toEqual([]);
  expect(first.presets.resolve({ model: first.model, audience: 'api' }).systemPrompt).toBe('');
  first.presets.create({ name: 'Story' });
  await first.close();

  const { presets, model, removeModel } = await testServices(first.home);
  presets.restore(id);
  expect(presets.resolve({ model, audience: 'api' })).toMatchObject({
    preset: { name: 'Story 2' },
    systemPrompt: 'Once.',
  });
  await removeModel(model);
  expect(presets.list.value.choices).toEqual([]);
});

test('an imported preset cannot put API prompts on disk', async () => {
  const { presets } = await testServices();
  const file = exportPreset(presets.create({ load: { promptCacheApi: true, threads: 2 } }));
  const { load, warnings } = await presets.import('shared.json', Buffer.from(file));
  expect([load, warnings]).toEqual([
    { threads: 2 },
    [expect.stringContaining('promptCacheApi was left out')],
  ]);
});

test('a damaged value costs only itself', async () => {
  const { presets, database } = await testServices();
  presets.create({ name: 'Story' });
  database.prepare(`UPDATE presets SET settings = '{"top_k": 3, "top_p": null}', canvas = '{'`).run();
  expect(presets.find('Story')).toMatchObject({ settings: { top_k: 3 }, canvas: {} });
});

test('a built-in preset cannot be changed, and sets nothing that has no effect', async () => {
  const { presets } = await testServices();
  const { id } = presets.find('Precise');
  expect(() => presets.update(id, { settings: {} })).toThrow('is built in');
  expect(() => presets.remove(id)).toThrow('is built in');
  expect(
    BUILT_IN_PRESETS.flatMap(({ settings }) => planStages({ ...DEFAULT_SETTINGS, ...settings }).outcomes),
  ).toEqual([]);
});

test("a canvas runs with its model's preset, under the run's own settings", async () => {
  const services = await servicesWith(await randomDiffusionModel('llada'));
  const { presets, canvases, model, request } = services;
  const { id } = presets.create({ settings: { temperature: 0.3 }, canvas: { length: 6, steps: 2, seed: 5 } });
  presets.choose(model, 'app', id);
  const canvasId = canvases.start(request({ prompt: 'Hi', settings: { steps: 3 } }));
  expect((await finished(services, canvasId)).run.resolved).toMatchObject({
    temperature: 0.3,
    length: 6,
    steps: 3,
    seed: 5,
  });

  canvases.run(canvasId, request({ prompt: 'Hi', preset: null, settings: { length: 4 } }));
  expect((await finished(services, canvasId)).run).toMatchObject({
    preset: null,
    resolved: { temperature: 0, length: 4 },
  });
  // The API and `gesso run` spell the seed as a sampling setting.
  expect(presets.resolve({ model, audience: 'app', overrides: { settings: { seed: 9 } } }).canvas.seed).toBe(
    9,
  );
});
