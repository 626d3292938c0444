import { expect } from 'vitest';
import { textParts } from '../../contract/parts.ts';
import { storeChat } from '../workspace/chats/support.ts';
import { browserTest, serveApp } from './support/app.ts';
import {
  ask,
  button,
  composer,
  expectAccessible,
  field,
  finishedText,
  PATIENCE,
  replies,
  untilFocused,
} from './support/page.ts';

const MARKUP = '<img src="https://example.invalid/a.png"> <b>bold</b>';

const palette = (page) => page.getByRole('dialog', { name: 'Search and commands' });
const texts = (page) => page.locator('article > div > p, article .prose').allTextContents();

async function lookFor(page, query: string) {
  await page.keyboard.press('ControlOrMeta+K');
  await palette(page).getByRole('combobox').fill(query);
  await palette(page).locator('[role=listbox][aria-busy=false]').waitFor({ state: 'attached' });
}

async function runCommand(page, query: string) {
  await lookFor(page, query);
  await page.keyboard.press('Enter');
  await palette(page).waitFor({ state: 'detached' });
}

browserTest(
  'replies are continued, edited and written again, and each branch is found as it was left',
  async () => {
    const { page, services, model } = await serveApp();
    const { chats, database } = services;
    const { id } = storeChat(
      database,
      ['Count to ten.', { parts: textParts('1, 2, 3,'), status: 'stopped' }],
      'Counting',
    );
    chats.configure(id, { systemPrompt: 'Be exact.', settings: { temperature: 0, max_tokens: 6 } });
    chats.refresh();
    services.preferences.update({ model, load: { contextLength: 512 } });
    await button(page, 'Counting').click();
    await button(page, 'System prompt').click();
    await page.getByText('Be exact.').waitFor();

    await button(page, 'Continue').click();
    await page.getByText('2 / 2').waitFor();
    expect(await finishedText(page)).toBe('1, 2, 3, 4, 5,');
    await page.getByRole('img', { name: /^Context: \d+ of 512 tokens\.$/ }).waitFor();
    await ask(page, 'Thanks');
    const continued = await texts(page);

    await button(replies(page).first(), 'Edit reply').click();
    await field(page, 'Edited reply').fill(MARKUP);
    await expectAccessible(page);
    await page.keyboard.press('ControlOrMeta+Enter');
    await page.getByText('3 / 3').waitFor();
    await untilFocused(composer(page));
    expect(await texts(page)).toEqual(['Count to ten.', MARKUP]);

    await button(page, 'Previous version').press('Enter');
    await expect.poll(() => texts(page), PATIENCE).toEqual(continued);
    await page.keyboard.press('ArrowLeft');
    await expect.poll(() => texts(page), PATIENCE).toEqual(['Count to ten.', '1, 2, 3,']);
    await page.keyboard.press('ArrowRight');
    await button(page, 'Try again from here').click();
    await page.getByText('4 / 4').waitFor();
    const regenerated = await texts(page);

    await runCommand(page, 'edit your last');
    await field(page, 'Edited message').fill('');
    await page.keyboard.press('Enter');
    await page.getByRole('alert').getByText('The message is empty').waitFor();
    await page.keyboard.type('Name a colour.\n');
    await page.getByRole('article', { name: 'You' }).getByText('2 / 2').waitFor();
    expect(await finishedText(page)).not.toBe(regenerated[1]);
    await page.reload();
    await button(page, 'Previous version').click();
    await expect.poll(() => texts(page), PATIENCE).toEqual(regenerated);
    expect(await page.getByRole('heading', { level: 1 }).textContent()).toBe('Counting');
  },
);

browserTest('the palette opens a hit on another branch of a long chat, and runs commands', async () => {
  const { page, services } = await serveApp();
  const { chats, database, presets } = services;
  const turns = Array.from({ length: 300 }, (_, index) => `Message ${index}`);
  const long = storeChat(database, turns.with(41, `A crème brûlée ${MARKUP}`), MARKUP);
  chats.edit(long.id, long.messages[1].id, 'A short branch');
  const other = storeChat(database, ['Hello', 'Hi'], 'Other');
  chats.refresh();
  await button(page, 'Other').click();

  await lookFor(page, 'NOT ("');
  await page.keyboard.type('zzz');
  await palette(page).getByText('Nothing matches').waitFor();
  await page.keyboard.press('Escape');
  await untilFocused(composer(page));

  await lookFor(page, 'creme BRU');
  const hit = palette(page).getByRole('option');
  expect(await hit.locator('mark').allTextContents()).toEqual(['crème', 'brûlée']);
  expect(await hit.textContent()).toContain(MARKUP);
  await expectAccessible(page);
  await page.keyboard.press('Enter');
  const inView = async (text: string) => {
    const { y } = await page.getByRole('article').getByText(text, { exact: true }).boundingBox();
    return y > 40 && y < 760;
  };
  await page.locator('article:focus').getByText('crème').waitFor();
  await expect.poll(() => inView('Message 42'), PATIENCE).toBe(true);
  expect(await page.getByRole('article').count()).toBeLessThan(100);
  expect(await page.locator('main img, main b').count()).toBe(0);

  await page.keyboard.press('Home');
  await expect.poll(() => inView('Message 0'), PATIENCE).toBe(true);
  await button(page, 'Next version').click();
  await page.getByText('A short branch').waitFor();
  await page.keyboard.press('ArrowLeft');
  await expect.poll(() => inView('Message 2'), PATIENCE).toBe(true);
  await button(page, 'Jump to the end').click();
  await expect.poll(() => inView('Message 299'), PATIENCE).toBe(true);

  await runCommand(page, 'other');
  await page.getByText('Hi', { exact: true }).waitFor();
  const [preset] = presets.list.value.presets;
  await runCommand(page, `preset ${preset.name}`);
  await expect.poll(() => chats.get(other.id).preset, PATIENCE).toBe(preset.id);
  await runCommand(page, 'pin');
  await page.getByRole('heading', { name: 'Pinned' }).waitFor();
  await runCommand(page, 'rename');
  await field(page, 'Chat title').fill('Kept');
  await page.keyboard.press('Enter');
  await button(page, 'Kept').waitFor();
  await button(page, 'Chat options').click();
  await page.getByRole('menuitem', { name: 'Delete' }).click();
  await button(page, 'Undo').click();
  await page.getByRole('heading', { name: 'Kept' }).waitFor();
  expect(chats.list.value.find(({ id }) => id === other.id)).toMatchObject({ title: 'Kept', pinned: true });
});
