import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { randomVisionModel } from '../support/random-projector.ts';
import { servicesWithStarter } from '../support/starter.ts';
import { browserTest, servePage } from './support/app.ts';
import { button, enter, expectAccessible } from './support/page.ts';

browserTest('a model’s page finds its projector, and then every list says that it sees', async () => {
  const services = await servicesWithStarter();
  const { model, projector } = await randomVisionModel('qwen35');
  const weights = { 'eye-Q8_0.gguf': readFileSync(model) };
  services.mockHub.publish('acme/eye', weights);
  await services.library.resolve('hf:acme/eye');
  const card = { pipeline_tag: 'image-text-to-text' };
  services.mockHub.publish('acme/eye', { ...weights, 'mmproj-F16.gguf': readFileSync(projector) }, { card });
  const { page } = await servePage(services);
  const details = page.locator('[aria-label="Details and settings"][aria-description="eye"]');
  await button(page, 'Models').click();
  await details.click();
  await page.getByText('It has no projector').waitFor();
  await button(page, 'Find a projector').click();

  await page.getByRole('listitem').filter({ has: details }).getByText('Sees images').waitFor();
  await page.getByText('eye now has a projector, and acme/eye has no drafter for it.').waitFor();
  await details.click();
  await page.getByText('It sees images through the projector mmproj-F16.gguf').waitFor();
  await page
    .getByRole('region', { name: 'Memory' })
    .getByText(/^Projector \d/)
    .waitFor();
  await expectAccessible(page);
  await page.keyboard.press('Escape');

  await enter(page, 'Search Hugging Face', 'eye');
  await page
    .getByRole('list', { name: 'Results' })
    .getByRole('button', { name: /eye.*Sees images/ })
    .click();
  await page.getByText(/sees images, with a projector of/).waitFor();

  await button(page, /^New chat/).click();
  await button(page, /^Model: /).click();
  const choices = page.getByRole('menuitemradio');
  await choices.first().waitFor();
  expect(await choices.filter({ hasText: 'Sees images' }).allInnerTexts()).toEqual([
    expect.stringMatching(/^eye/),
  ]);
});
