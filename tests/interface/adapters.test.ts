import { join } from 'node:path';
import { expect } from 'vitest';
import { FIXTURES } from '../models/adapters/support.ts';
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
