import { expect } from 'vitest';
import { textOf } from '../../contract/parts.ts';
import { randomModel } from '../support/random-model.ts';
import { browserTest, serveApp } from './support/app.ts';
import { ask, button, enter, expectAccessible, field, finishedText, PATIENCE } from './support/page.ts';

browserTest('a reply is inspected, tuned and branched from the keyboard', async () => {
  const { page, services, model } = await serveApp();
  await button(page, 'Sampling').click();
  await enter(page, 'Reply length', '24');
  await enter(page, 'Seed', '4');
  const text = await ask(page, 'Tell me a short story about a lighthouse keeper.');
  await page.keyboard.press('ControlOrMeta+K');
  await page.getByRole('combobox').fill('inspect');
  await page.keyboard.press('Enter');
  const tokens = page.getByRole('application', { name: 'Tokens' });
  await tokens.locator('.token').first().waitFor();
  expect((await tokens.innerText()).slice(0, 20)).toBe(text.slice(0, 20));
  await page.getByRole('img', { name: /^Entropy along the reply/ }).waitFor();

  const card = page.getByRole('region', { name: 'Selected token' });
  for (const key of ['Home', 'ArrowRight', 'Shift+ArrowRight']) await page.keyboard.press(key);
  const index = Number(await tokens.locator('[data-selected]').getAttribute('data-index'));
  expect(index).toBeGreaterThan(1);
  await card.getByText(`${index + 1} of `).waitFor();
  await card.getByText('Removed by Top-p').first().waitFor();
  const shade = () =>
    tokens.locator('[data-selected]').evaluate((token) => getComputedStyle(token).backgroundColor);
  const byProbability = await shade();
  await page.getByRole('radio', { name: 'Entropy' }).click();
  expect(await shade()).not.toBe(byProbability);

  const preview = page.getByRole('region', { name: 'Token preview' });
  await preview.getByText('As drawn').waitFor();
  await page.getByRole('slider', { name: 'Temperature slider', exact: true }).press('Home');
  await preview.getByRole('img', { name: 'Truncated distribution: 1 of the top 40 left' }).waitFor();
  await button(page, 'Reset Temperature').click();
  // A chart that is out of date is dimmed, below the contrast that axe asks for.
  await preview.and(page.locator('[aria-busy=false]')).getByText('As drawn').waitFor();
  await expectAccessible(page);

  const chatId = services.chats.list.value[0].id;
  const first = services.chats.get(chatId).messages[1];
  const { alternatives, token } = services.traces.step({ chatId, messageId: first.id, index });
  const next = alternatives[alternatives.findIndex((other) => other.token === token) + 1];
  const before = services.traces.overview({ chatId, messageId: first.id }).texts.slice(0, index).join('');
  await tokens.focus();
  for (const key of ['Enter', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
  await expect.poll(() => tokens.locator('[data-picked]').allTextContents(), PATIENCE).toEqual([next.text]);
  const second = services.chats.get(chatId).messages[1];
  expect(second).toMatchObject({ parentId: first.parentId, model });
  expect(textOf(second.parts).startsWith(before + next.text)).toBe(true);

  // The view stays open from version to version, and leaves the keys with the switcher.
  await button(page, 'Previous version').press('Enter');
  await expect.poll(() => tokens.locator('[data-picked]').count(), PATIENCE).toBe(0);
  expect((await tokens.innerText()).slice(0, 20)).toBe(text.slice(0, 20));
  expect(await button(page, 'Inspect tokens').getAttribute('aria-pressed')).toBe('true');
  await page.keyboard.press('ArrowRight');
  await tokens.locator('[data-picked]').waitFor();
  await tokens.press('Escape');
  expect((await finishedText(page)).length).toBeGreaterThan(before.length);

  await button(page, 'Token inspector').click();
  await page.getByRole('switch', { name: 'Keep traces' }).click();
  await button(page, 'Erase all').click();
  await button(page, 'Erase for good?').click();
  await page.getByText('0 bytes of 250 MB in use').waitFor();
  await button(page, 'Inspect tokens').click();
  await page.getByText('This reply’s trace was erased.').waitFor();
  expect(services.preferences.current.value.traces).toBe(false);
});

browserTest('a long reply has spans only near the screen, and its tokens never become markup', async () => {
  const { page, services } = await serveApp();
  const { name } = await services.library.resolve(
    await randomModel('llama', { metadata: { 'llama.context_length': 8192 } }),
  );
  services.preferences.update({ load: { contextLength: 8192 } });
  const logit_bias = Object.fromEntries(Array.from('<b>/i \n', (letter) => [letter.charCodeAt(0), 30]));
  const settings = { logit_bias, max_tokens: 3000, temperature: 3, seed: 1, reproducible: false };
  services.chats.start('Long', name, { systemPrompt: '', settings });
  await page.getByRole('navigation').getByText('Long').click();
  await finishedText(page);
  await button(page, 'Inspect tokens').click();

  const tokens = page.getByRole('application', { name: 'Tokens' });
  const card = page.getByRole('region', { name: 'Selected token' });
  for (const [key, place] of [
    ['End', '3,000 of 3,000'],
    ['Home', '1 of 3,000'],
  ]) {
    await tokens.press(key);
    await card.getByText(place, { exact: true }).waitFor();
    await expect.poll(() => tokens.locator('.token').count(), PATIENCE).toBeLessThan(1000);
  }
  await tokens.press('ArrowDown');
  expect(Number(await tokens.locator('[data-selected]').getAttribute('data-index'))).toBeGreaterThan(0);
  await page.getByRole('img', { name: /^Entropy along/ }).click();
  await card.getByText(/^1,[45]\d\d of 3,000$/).waitFor();
  expect(await tokens.innerText()).toMatch(/<[bi]>/);
  expect(await tokens.locator('b, i').count()).toBe(0);
});

browserTest('two presets are compared, and one is carried on as a chat', async () => {
  const { page, services } = await serveApp();
  const max_tokens = 16;
  services.presets.create({ name: '<b>Cold</b>', settings: { temperature: 0, max_tokens } });
  services.presets.create({ name: 'Wild', settings: { temperature: 1.6, max_tokens } });
  await button(page, 'Compare').click();
  await page.getByText('One prompt, two replies').waitFor();
  await button(page, 'Sampling').click();
  await button(page, 'Edit presets').waitFor();
  expect(await page.getByRole('slider').count()).toBe(0);
  for (const [side, name] of [
    ['Side A', '<b>Cold</b>'],
    ['Side B', 'Wild'],
  ]) {
    await button(page.getByRole('group', { name: side }), /^Preset:/).click();
    await page.getByRole('menuitemradio', { name }).click();
    await page.getByRole('menu').waitFor({ state: 'detached' });
  }
  await enter(page, 'Seed', '7');
  await field(page, 'Prompt').fill('Why is the sky blue?');
  await field(page, 'Prompt').press('Enter');

  await page.getByText(/^They part /).waitFor();
  for (const name of ['Reply A', 'Reply B']) {
    await page
      .getByRole('article', { name })
      .getByText(/tokens\/s.*seed 7$/)
      .waitFor();
  }
  await page.getByRole('heading', { name: /<b>Cold<\/b>$/ }).waitFor();
  await expectAccessible(page);

  const wild = await page.getByRole('article', { name: 'Reply B' }).locator('.prose').textContent();
  await button(page, 'Carry on with B').click();
  await button(page, 'Preset: Wild').and(page.locator('main:has([aria-label=Conversation]) *')).waitFor();
  expect(await finishedText(page)).toBe(wild);
});
