import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { FIXTURES } from '../models/adapters/support.ts';
import { folderWith, GGUF } from '../models/fixtures.ts';
import { environmentOf, inOllama } from '../models/other-apps.ts';
import { randomAdapter } from '../support/adapter.ts';
import { roomyModel, testServices } from '../support/services.ts';
import { browserTest, servePage } from './support/app.ts';
import { button, expectAccessible, PATIENCE } from './support/page.ts';

browserTest(
  'a model’s adapters are added, scaled and removed, and one that does not fit is not saved',
  async () => {
    const services = await testServices();
    const saved = () => services.library.get(services.model).load?.adapters;
    const [one, another] = [
      await randomAdapter(await roomyModel()),
      await randomAdapter(await roomyModel(), { seed: 'b' }),
    ];
    const { page } = await servePage(services);
    await button(page, 'Models').click();
    await button(page, 'Details and settings').click();
    const row = page.getByRole('dialog').locator('[data-setting=adapters]');
    const field = row.getByRole('textbox', { name: 'Adapters' });
    async function add(path: string) {
      await field.fill(path);
      await field.press('Enter');
    }

    await add('style.gguf');
    await row.getByRole('alert').getByText('is not a whole path').waitFor();
    await add(join(FIXTURES, 'qwen35', 'plain'));
    await row.getByRole('alert').getByText('a llama model has no place').waitFor();
    expect(saved()).toBeUndefined();

    await add(` "${one}" `);
    await row.getByRole('listitem').waitFor();
    await add(another);
    const scale = row.getByRole('textbox', { name: /^Scale/ }).nth(1);
    await scale.fill('lots');
    await scale.press('Enter');
    await row.getByText('The scale must be a number from -10 to 10. Not saved.').waitFor();
    await add(another);
    await row.getByText('in the list already').waitFor();
    await scale.fill('0,5');
    await scale.press('Enter');
    const kept = { path: another, scale: 0.5 };
    await expect.poll(saved, PATIENCE).toEqual([{ path: one, scale: 1 }, kept]);
    await expectAccessible(page);

    await field.clear();
    await button(row, /^Remove/)
      .first()
      .dblclick({ delay: 100 });
    await expect.poll(() => field.inputValue(), PATIENCE).toBe(one);
    await expect.poll(saved, PATIENCE).toEqual([kept]);
    await button(row, /^Remove/).click();
    await expect.poll(saved, PATIENCE).toBeUndefined();
  },
);

browserTest('an Ollama tag keeps its adapter when one is added, though its preset has others', async () => {
  const [own, added] = [
    await randomAdapter(await roomyModel()),
    await randomAdapter(await roomyModel(), { seed: 'b' }),
  ];
  const user = folderWith();
  inOllama(user, 'library/tuned/latest', { model: GGUF, adapter: readFileSync(own) });
  const services = await testServices();
  const { library, presets } = services;
  const { page } = await servePage(services);
  for (const [name, value] of Object.entries(environmentOf(user))) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  await library.finder.scan();
  const load = { adapters: [{ path: added, scale: 2 }] };
  presets.choose('tuned', 'app', presets.create({ name: 'Loud', load }).id);

  await button(page, 'Models').click();
  await page.locator('[aria-label="Details and settings"][aria-description="tuned"]').click();
  const row = page.getByRole('dialog').locator('[data-setting=adapters]');
  await row.getByText('Its preset, Loud').waitFor();
  await expect.poll(() => row.getByRole('listitem').count(), PATIENCE).toBe(1);
  await row.getByRole('textbox', { name: 'Adapters' }).fill(added);
  await row.getByRole('textbox', { name: 'Adapters' }).press('Enter');
  await expect
    .poll(() => library.get('tuned').load?.adapters?.map(({ path }) => path), PATIENCE)
    .toEqual([expect.stringContaining('sha256-'), added]);
});
