import { readFileSync } from 'node:fs';
import { zipSync } from 'fflate';
import type { Locator, Page } from 'playwright-core';
import { expect, onTestFinished, vi } from 'vitest';
import { chatGptExport, conversation, thread, TRIP } from '../workspace/exchange/chatgpt-export.ts';
import { BREAD, installApps } from '../workspace/exchange/other-apps.ts';
import { temporaryHome } from '../support/home.ts';
import { browserTest, serveApp } from './support/app.ts';
import { choose, giveFiles } from './support/files.ts';
import { button, composer, expectAccessible, finishedText, PATIENCE, replies } from './support/page.ts';

const MARKUP = '<img src=x onerror=alert(1)> ![](https://example.invalid/x.png)';

async function downloaded(page: Page, opener: Locator) {
  const download = page.waitForEvent('download');
  await opener.click();
  const file = await download;
  return { name: file.suggestedFilename(), text: readFileSync(await file.path(), 'utf8') };
}

browserTest(
  'files are picked, dropped and pasted, costed, sent, kept through an edit, and read again',
  async () => {
    const { page, services } = await serveApp();
    services.preferences.update({ load: { contextLength: 512 } });
    const printer = await page.context().newPage();
    await printer.setContent('<h1>Invoice</h1><p>The total is 42 €.</p>');
    const invoice = await printer.pdf();
    await printer.close();

    const tray = page.getByRole('list', { name: 'Attached files' });
    await choose(page, button(page, 'Attach files'), {
      'film.mp4': '\0\0\0\x18ftypmp42\0\0\0\0',
      'invoice.pdf': invoice,
    });
    await page.getByRole('alert').getByText('film.mp4 was not attached. It is sound or video').waitFor();
    await button(tray, /^invoice\.pdf \d+ tokens$/).waitFor();
    expect(await composer(page).and(page.locator(':focus')).count()).toBe(1);

    await giveFiles(composer(page), 'paste', { '<b>notes.md': MARKUP });
    await button(tray, /^<b>notes\.md \d+ tokens$/).waitFor();
    const long = { 'long.txt': 'one two three '.repeat(300) };
    await giveFiles(composer(page), 'dragover', long);
    await page.getByText('Drop to attach').waitFor();
    await giveFiles(composer(page), 'drop', long);
    await page
      .getByText(/^Too long to send\. These files take [\d,]+ tokens, .* has room for 4\d\d\./)
      .waitFor();
    expect(await button(page, 'Send').isDisabled()).toBe(true);
    await expectAccessible(page);
    await button(page, 'Remove long.txt').click();

    await page.evaluate(`localStorage.setItem('gesso.drafts', JSON.stringify({ version: 0,
    state: { texts: {}, options: { systemPrompt: '', settings: { max_tokens: 4 } } } }))`);
    await page.reload();
    await button(tray, /^invoice\.pdf \d+ tokens$/).waitFor();
    await composer(page).fill('What is the total?');
    await composer(page).press('Enter');
    await finishedText(page);
    expect(await tray.count()).toBe(0);

    await button(page.getByRole('article', { name: 'You' }), /^Edit/).click();
    await page.keyboard.press('Control+A');
    await page.keyboard.type('And the date?\n');
    await page
      .getByRole('article', { name: 'You' })
      .getByRole('paragraph')
      .getByText('And the date?')
      .waitFor();
    const sent = page.getByRole('list', { name: 'Attachments' });
    await button(sent, 'invoice.pdf 1 page').click();
    await page.getByRole('dialog').getByText('The total is 42 €.').waitFor();
    await expectAccessible(page);
    await page.keyboard.press('Escape');
    await button(sent, /^<b>notes\.md/).click();
    await page.getByRole('dialog', { name: '<b>notes.md' }).getByText(MARKUP).waitFor();
    expect(await page.locator('img, b').count()).toBe(0);

    await page.keyboard.press('Escape');
    await finishedText(page);
    await button(page, 'Edit message').click();
    await button(sent, 'Remove invoice.pdf').press('Enter');
    await page.locator('textarea:focus').press('Enter');
    await page.getByText('3 / 3').waitFor();
    expect(await sent.getByRole('listitem').allTextContents()).toEqual([expect.stringContaining('notes.md')]);
  },
);

browserTest(
  'chats are imported by picker and by drop, a long import is cancelled, and they are exported',
  async () => {
    const { page, services } = await serveApp();
    const sidebar = page.getByRole('navigation', { name: 'Sidebar' });
    const dialog = page.getByRole('dialog', { name: 'Import and export chats' });
    const hostile = conversation(
      'hostile',
      thread(2, () => MARKUP),
      { title: MARKUP },
    );
    const zip = zipSync({ 'conversations.json': Buffer.from(JSON.stringify([TRIP, hostile])) });

    await button(sidebar, 'Import and export').click();
    await choose(page, button(dialog, 'Choose files…'), {
      'export.zip': zip,
      'conversations.json': '[{"chat_messages":[]}]',
    });
    await dialog.getByText('Imported 2 chats.').waitFor();
    await dialog.getByText('Left out: 2 images, 1 uploaded file, 3 tool steps').waitFor();
    await dialog.getByRole('alert').getByText('It is an export from Claude').waitFor();
    await expectAccessible(page);
    const all = await downloaded(page, button(dialog, 'Export all'));
    expect(JSON.parse(all.text).map(({ title }) => title)).toEqual([MARKUP, 'A trip']);
    await button(dialog, 'Open the latest').click();
    await replies(page).getByText('Go to Porto.').waitFor();

    await button(sidebar, 'A trip').click({ button: 'right' });
    const markdown = await downloaded(page, page.getByRole('menuitem', { name: 'Export as Markdown' }));
    expect(markdown).toEqual({ name: 'A trip.md', text: expect.stringContaining('Go to Porto.') });
    await button(sidebar, MARKUP).click();
    await page.getByRole('article', { name: 'You' }).getByText(MARKUP).waitFor();
    expect(await page.locator('img').count()).toBe(0);

    await giveFiles(composer(page), 'drop', { [all.name]: all.text });
    await dialog.getByText('No new chats. 2 chats were already here.').waitFor();

    // The page reads the first block of the next file, and is then as slow as a large one would make it.
    await page.evaluate(() => {
      const { slice } = File.prototype;
      File.prototype.slice = function (start, end) {
        return start === 0
          ? slice.call(this, start, end)
          : { arrayBuffer: () => new Promise(() => undefined) };
      };
    });
    await choose(page, button(dialog, 'Choose files…'), { 'conversations.json': chatGptExport(100, 20) });
    await dialog.getByText(/^[1-9]\d chats so far/).waitFor();
    await button(dialog, 'Cancel import').click();
    await dialog.getByText('It was stopped early.').waitFor();
    const added = Number(/Imported (\d+) chats/.exec(await dialog.innerText())[1]);
    await expect.poll(() => services.chats.list.value.length, PATIENCE).toBe(added + 2);
  },
);

browserTest('the chats of LM Studio and Jan come with a click or a drop, versions and all', async () => {
  const { page } = await serveApp();
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const [name, value] of Object.entries(installApps(temporaryHome()))) vi.stubEnv(name, value);
  const dialog = page.getByRole('dialog', { name: 'Import and export chats' });

  await giveFiles(composer(page), 'drop', { 'renamed.json': JSON.stringify({ ...BREAD, name: MARKUP }) });
  await dialog.getByText('Imported 1 chat.').waitFor();
  await dialog.getByText('2 chats on this computer').waitFor();
  await button(dialog, 'Import from LM Studio').click();
  await dialog.getByText('1 chat was already here.').waitFor();
  await button(dialog, 'Import from Jan').press('Enter');
  await dialog.getByText('Left out: 1 image, 1 recording').waitFor();
  await expectAccessible(page);
  await page.keyboard.press('Escape');

  await button(page.getByRole('navigation', { name: 'Sidebar' }), 'Knots').click();
  await replies(page).getByText('A bowline.').waitFor();
  await page.getByText('1 / 2').waitFor();
  expect(await page.locator('img').count()).toBe(0);
});
