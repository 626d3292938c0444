import { expect } from 'vitest';
import { laughing } from '../support/looping.ts';
import { testServices } from '../support/services.ts';
import { browserTest, servePage } from './support/app.ts';
import { ask, button, expectAccessible, finishedText, replies } from './support/page.ts';

browserTest('a loop leaves the page and is explained, until the guard is turned off', async () => {
  const services = await testServices();
  const { id } = services.presets.create({ settings: { ...laughing('o'), max_tokens: 300 } });
  services.presets.choose(services.model, 'app', id);
  const { page } = await servePage(services);

  expect(await ask(page, 'Hi')).toBe('ha oha oha oha ');
  await page.reload();
  expect(await finishedText(page)).toBe('ha oha oha oha ');
  await replies(page).getByText('The model kept repeating itself').waitFor();
  await expectAccessible(page);

  await button(page, 'Sampling').click();
  await button(page, /^Repetition/).click();
  await page.locator('[data-setting=loop_guard]').getByText('Off', { exact: true }).click();
  expect(await ask(page, 'Again')).toBe('ha '.repeat(100));
});
