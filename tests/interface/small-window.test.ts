import type { Locator } from 'playwright-core';
import { expect } from 'vitest';
import { finishedReply, SHORT, testServices } from '../support/services.ts';
import { browserTest, servePage } from './support/app.ts';
import { button } from './support/page.ts';

/** The texts inside that are cut short, or that spill out of their place. */
const clipped = (within: Locator) =>
  within.evaluate((root) =>
    [root, ...root.querySelectorAll('*:not(.sr-only)')]
      .filter((element) => element.clientWidth > 1 && element.scrollWidth > element.clientWidth + 1)
      .map((element) => element.textContent),
  );

browserTest('presets, a token’s alternatives and Compare can be read in the smallest window', async () => {
  const services = await testServices();
  await finishedReply(services, services.chats.start('Hello', services.model, SHORT));
  const { page } = await servePage(services);
  await page.setViewportSize({ width: 640, height: 480 });

  await button(page, 'Inspect tokens').click();
  await page.locator('.token').first().click();
  await page.getByRole('list', { name: 'Alternatives' }).waitFor();
  expect(await clipped(page.getByRole('region', { name: 'Selected token' }))).toEqual([]);
  // The card leaves its token in sight.
  await page.locator('.token[data-selected]').click({ trial: true });

  await button(page, 'Presets').click();
  await page.getByText('Default for').waitFor();
  expect(await clipped(page.getByRole('main'))).toEqual([]);

  await button(page, 'Compare').click();
  expect(await clipped(page.getByRole('group', { name: 'Side A' }))).toEqual([]);
});
