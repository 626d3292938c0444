import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { servicesWith } from '../workspace/canvases/support.ts';
import { randomDiffusionModel, TELLER_MODEL } from '../support/diffusion-models.ts';
import { browserTest, servePage } from './support/app.ts';
import { cell, runText, selectByDragging, sheet } from './support/canvas.ts';
import { button, enter, field, openNew, PATIENCE } from './support/page.ts';

const FOX = 'Tell me a story about the fox';

async function serve(path: string) {
  const services = await servicesWith(path);
  const { page } = await servePage(services);
  await page.emulateMedia({ reducedMotion: 'reduce' });
  await openNew(page, 'canvas');
  const shown = () => services.canvases.get(services.canvases.list.value[0]?.id ?? '').run;
  return { page, services, shown };
}

async function expectPinned(page: Page, text: string) {
  const pinned = async () => (await page.locator('.cell[data-pinned]').allTextContents()).join('');
  await expect.poll(pinned, PATIENCE).toBe(text);
}

browserTest(
  'pins stay on show through redos, Denoise, undo and a reload, until they are removed',
  async () => {
    const { page } = await serve(await randomDiffusionModel('llada'));
    await button(page, 'Sampling').click();
    await enter(page, 'Length', '12');
    await enter(page, 'Temperature', '1');
    await enter(page, 'Seed', '1');
    await enter(page, 'Prompt', 'Go');
    const first = (await runText(page, 1)).slice(0, 2);
    for (const key of ['Home', 'Shift+ArrowRight', 'p', 'Enter']) await sheet(page).press(key);
    const both = first + (await runText(page, 2)).slice(-1);
    for (const key of ['End', 'p']) await sheet(page).press(key);
    await expectPinned(page, both);

    await button(page, 'Redo the rest').click();
    await runText(page, 3);
    for (const key of ['Home', 'Shift+End']) await sheet(page).press(key);
    await button(page, 'Redo selection').click();
    await runText(page, 4);
    await button(page, 'Denoise').click();
    const last = await runText(page, 5);
    expect(last.slice(0, 2) + last.slice(-1)).toBe(both);
    await button(page, 'Undo').click();
    await runText(page, 4);
    await page.reload();
    await expectPinned(page, both);

    await sheet(page).press('End');
    await page.getByText('This is pinned').waitFor();
    await button(page, 'Unpin').click();
    await expectPinned(page, first);
    await button(page, 'Unpin all').click();
    await expectPinned(page, '');
  },
);

browserTest('typed text outlives Template off and on, Redo the rest and Edit as a template', async () => {
  const { page, shown } = await serve(TELLER_MODEL);
  const template = 'Once there was a [_] fox who lived by the [_].';
  await field(page, 'Prompt').fill(FOX);
  await button(page, 'Template').click();
  await field(page, 'Template').fill(template);
  await button(page, 'Template').press('Space');
  await field(page, 'Template').waitFor({ state: 'detached' });
  await page.reload();
  await button(page, 'Template').click();
  expect(await field(page, 'Template').inputValue()).toBe(template);
  await field(page, 'Template').press('Enter');
  await runText(page, 1);

  await cell(page, 1).click();
  await page.getByText('You typed this').waitFor();
  await cell(page, 4).click();
  await button(page, 'Pin').click();
  await button(page, 'Redo the rest').press('Enter');
  expect(await runText(page, 2)).toMatch(/^Once there was a \w+ fox who lived by the \w+\.$/);
  expect(shown().segments.filter(({ type }) => type === 'gap')).toEqual([{ type: 'gap', tokens: 1 }]);

  await field(page, 'Template').fill('Half a thought');
  await button(page, 'Edit as a template').click();
  await button(page, 'Replace it').waitFor();
  expect(await field(page, 'Template').inputValue()).toBe('Half a thought');
  await button(page, 'Replace it').click();
  expect(await field(page, 'Template').inputValue()).toBe(shown().text);
});

browserTest('typing in another tab leaves a canvas’s draft alone', async () => {
  const { page } = await serve(TELLER_MODEL);
  const other = await page.context().newPage();
  await other.goto(page.url());
  await button(other, 'Template').click();
  await field(other, 'Template').fill('Once there [_3]');
  await expect.poll(() => field(page, 'Template').inputValue(), PATIENCE).toBe('Once there [_3]');
  await field(page, 'Prompt').fill(FOX);
  await other.reload();
  expect(await field(other, 'Template').inputValue()).toBe('Once there [_3]');
});

browserTest('a draft that is too large to save stays on the page, and the user is told', async () => {
  const { page } = await serve(TELLER_MODEL);
  // Chromium keeps 5 × 2²⁰ characters for a page.
  await page.evaluate(`localStorage.setItem('ballast', 'a'.repeat(5 * 2 ** 20 - 2000))`);
  const prompt = `${FOX}. `.repeat(100);
  await field(page, 'Prompt').fill(prompt);
  await page.getByText('There is no room to save unsent text').first().waitFor();
  expect(await field(page, 'Prompt').inputValue()).toBe(prompt);
});

browserTest('Try again and a redo run what is on the screen, and never another model', async () => {
  const { page, services, shown } = await serve(TELLER_MODEL);
  const { id } = services.presets.create({ name: 'Cold', settings: { temperature: 0 } });
  services.presets.choose(services.model, 'app', id);
  await button(page, 'Template').click();
  await enter(page, 'Template', 'Once there [_9000]');
  await button(page, 'Try again').waitFor();
  await field(page, 'Template').fill('Once there [_3]');
  await button(page, 'Try again').click();
  await runText(page, 2);
  expect(shown()).toMatchObject({ error: null, segments: [{ text: 'Once there ' }, { tokens: 3 }] });

  await field(page, 'Prompt').fill(FOX);
  await sheet(page).press('End');
  await button(page, 'Redo selection').click();
  await runText(page, 3);
  expect(shown()).toMatchObject({ prompt: FOX, resolved: { temperature: 0 } });

  const { name: other } = await services.library.resolve(await randomDiffusionModel('llada'));
  await services.removeModel(services.model);
  await sheet(page).press('End');
  await page.getByText(`${services.model} is no longer in the library`).waitFor();
  expect(await button(page, 'Redo selection').isDisabled()).toBe(true);
  await button(page, 'Model: none').click();
  await page.getByRole('menuitemradio', { name: other }).click();
  await button(page, 'Redo selection').click();
  await runText(page, 4);
  expect(shown().model).toBe(other);
});

browserTest('at the smallest window, the text keeps its room and no figure runs into another', async () => {
  const { page } = await serve(TELLER_MODEL);
  await page.setViewportSize({ width: 640, height: 480 });
  await field(page, 'Prompt').fill(FOX);
  await button(page, 'Template').click();
  await enter(page, 'Template', 'Once there was[_45]');
  await runText(page, 1);
  await selectByDragging(page, 3, 5);
  await button(page, 'Sampling').click();
  expect((await sheet(page).locator('..').boundingBox())?.height).toBeGreaterThan(140);
  const overflowing = `[...document.querySelectorAll('main dd, main section')].filter((part) => part.scrollWidth > part.clientWidth + 8).map((part) => part.ariaLabel)`;
  expect(await page.evaluate(overflowing)).toEqual([]);
  await button(page, 'Redo selection').click();
  expect(await runText(page, 2)).toMatch(/^Once there was/);
});
