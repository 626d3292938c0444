import { expect, vi } from 'vitest';
import type { LoadPlan } from '../../contract/engine.ts';
import { browserTest, realServices, servePage } from './support/app.ts';
import { button, expectAccessible } from './support/page.ts';

const gb = (ram: number, vram: number) => ({ ram: ram * 1e9, vram: vram * 1e9 });

// No card is here, so a plan for one stands in.
const PLAN: LoadPlan = {
  backend: 'cuda',
  gpuLayers: 41,
  totalLayers: 41,
  expertLayers: 40,
  cpuExperts: 30,
  expertCacheMb: 7000,
  batchSize: 2048,
  contextLength: 8192,
  trainedContextLength: 8192,
  threads: 8,
  parallel: 4,
  memory: gb(15.5, 15.9),
  weights: 21e9,
  context: 1.2e9,
  parts: {
    weights: gb(0.3, 1.4),
    experts: gb(14.6, 4.7),
    expertCache: gb(0, 7),
    projector: gb(0, 0.9),
    context: gb(0, 1.2),
    engine: gb(0.6, 0.7),
  },
  available: gb(34, 16),
  unified: false,
  problem: null,
};

browserTest('a model’s page says what lies on the GPU, and what in main memory', async () => {
  const { services } = await realServices();
  vi.spyOn(services.planner, 'plan').mockResolvedValue(PLAN);
  const { page } = await servePage(services);
  await button(page, 'Models').click();
  await button(page, 'Details and settings').click();
  const meter = page.getByRole('region', { name: 'Memory' });
  await meter.getByText('of the GPU’s free 16 GB').waitFor();
  const lists = await meter.getByRole('list').all();
  expect(await Promise.all(lists.map((list) => list.getByRole('listitem').allInnerTexts()))).toEqual([
    [
      'Weights 1.4 GB',
      'Experts 4.7 GB',
      'Expert cache 7.0 GB',
      'Projector 900 MB',
      'Context 1.2 GB',
      'Engine 700 MB',
    ],
    ['Weights 300 MB', 'Experts 15 GB', 'Engine 600 MB'],
  ]);
  await expectAccessible(page);
});
