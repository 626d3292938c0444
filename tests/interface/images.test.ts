import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Locator, Page } from 'playwright-core';
import { expect } from 'vitest';
import { drawShape, drawWord } from '../support/pictures.ts';
import { realVisionModel } from '../support/real-model.ts';
import { pdf, SCANNED } from '../workspace/attachments/pdf.ts';
import { browserTest, serveApp } from './support/app.ts';
import { choose, giveFiles } from './support/files.ts';
import { ask, button, composer, expectAccessible, openNew, send } from './support/page.ts';

const HEIC = readFileSync(new URL('../images/fixtures/turned.heic', import.meta.url));

/** The widths of the images that the browser has decoded. */
const widthsIn = (within: Locator) =>
  within.locator('img').evaluateAll((images) => images.map((image) => image.naturalWidth));

const trayOf = (page: Page) => page.getByRole('list', { name: 'Attached files' });

browserTest(
  'images wait in the composer through a reload, and a model that cannot see offers one that can',
  async () => {
    const { page, services, model: blind } = await serveApp();
    services.preferences.update({ model: blind });
    const tray = trayOf(page);
    const word = drawWord('PLUM');
    await choose(page, button(page, 'Attach files'), { 'word.png': word, 'cut.png': word.subarray(0, 999) });
    await page.getByRole('alert').getByText('cut.png was not attached. It is a damaged PNG image.').waitFor();
    await giveFiles(composer(page), 'drop', { 'phone.heic': HEIC, 'scan.pdf': pdf([SCANNED, SCANNED]) });
    await button(tray, /^scan\.pdf, page 2/).waitFor();
    await page.getByText(`${blind} cannot see images.`).waitFor();
    await button(page, 'Find a model that can').waitFor();
    expect(await button(page, 'Send').isDisabled()).toBe(true);
    await expectAccessible(page);

    await page.reload();
    await expect.poll(() => widthsIn(tray)).toEqual([512, 128, 1545, 1545]);
    for (const number of [1, 2]) await button(tray, `Remove scan.pdf, page ${number}`).click();
    const { name: seeing } = await services.library.resolve((await realVisionModel()).path);
    await button(page, `Use ${seeing}`).click();
    await button(tray, /^word\.png \d+ tokens$/).waitFor();
    services.preferences.update({ load: { vision: false } });
    await page.getByText(`${seeing} cannot see images while See images is off`).waitFor();
    expect(await button(page, 'Send').isDisabled()).toBe(true);
    services.preferences.update({ load: {} });
    await button(tray, /^word\.png \d+ tokens$/).waitFor();

    // A real encoding may be over before the page has drawn it.
    services.engine.generate = async function* (_model, _request, signal) {
      while (!signal.aborted)
        yield await sleep(50, { type: 'reading', completed: 1, total: 4, picture: true });
    };
    await send(page, 'What are these?');
    await page.getByRole('progressbar', { name: 'Looking at the image' }).waitFor();
    await expect.poll(() => widthsIn(page.getByRole('article', { name: 'You' }))).toEqual([512, 128]);
  },
);

browserTest('the real model reads a pasted word, and tells shapes apart', async () => {
  const { page, services } = await serveApp();
  const { name } = await services.library.resolve((await realVisionModel()).path);
  services.preferences.update({ model: name });
  await page.evaluate(`localStorage.setItem('gesso.drafts', JSON.stringify({ version: 0,
    state: { texts: {}, options: { systemPrompt: '', settings: { temperature: 0, max_tokens: 12 } } } }))`);
  await page.reload();
  const askAbout = async (image: Buffer, question: string) => {
    await openNew(page, 'chat');
    await giveFiles(composer(page), 'paste', { 'image.png': image });
    await button(trayOf(page), /^image\.png \d+ tokens$/).waitFor();
    return ask(page, question);
  };

  const word = drawWord('PLUM', { ink: 'white', ground: 'transparent' });
  expect(await askAbout(word, 'What word is written in the image?')).toMatch(/plum/i);
  await button(page.getByRole('list', { name: 'Attachments' }), 'image.png').click();
  await expect.poll(() => widthsIn(page.getByRole('dialog', { name: 'image.png' }))).toEqual([512]);
  await expectAccessible(page);
  await page.keyboard.press('Escape');

  expect(await askAbout(drawShape('circle', 'red'), 'What shape is this?')).toMatch(/circle/i);
  expect(await askAbout(drawShape('triangle', 'red'), 'What shape is this?')).toMatch(/triangle/i);
});
