import { readFileSync } from 'node:fs';
import { test, expect } from 'vitest';
import { findChromium, NO_CHROMIUM } from '../../interface/support/chromium.ts';
import { PATIENCE } from '../../interface/support/page.ts';
import { realModel } from '../../support/real-model.ts';
import { openInChromium } from './support/chromium-window.ts';
import { startDesktop } from './support/desktop.ts';

test('the built page chats through the built preload, obeys the menu, takes and saves files, and survives a reload', async ({
  skip,
}) => {
  skip(!findChromium() && !process.env.CI, NO_CHROMIUM);
  const { path } = await realModel();
  const desktop = await startDesktop();
  const page = await openInChromium(desktop);
  page.setDefaultTimeout(PATIENCE.timeout);
  const errors: Error[] = [];
  page.on('pageerror', (error) => errors.push(error));

  await page.getByRole('heading').first().waitFor();
  desktop.dialog.showOpenDialog.mockResolvedValue({ canceled: false, filePaths: [path] });
  desktop.pressShortcut('CmdOrCtrl+O');
  await expect.poll(() => desktop.dialog.showOpenDialog.mock.calls).toHaveLength(1);
  await page
    .getByText(/smollm2/i)
    .first()
    .waitFor();

  desktop.pressShortcut('CmdOrCtrl+N');
  const composer = page.getByRole('textbox', { name: 'Message' });
  const picker = page.waitForEvent('filechooser');
  await page.getByRole('button', { name: 'Attach files' }).click();
  await (await picker).setFiles({ name: 'picked.txt', mimeType: '', buffer: Buffer.from('Café') });
  await composer.evaluate((element) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(['Tea'], 'dropped.txt'));
    element.dispatchEvent(new DragEvent('drop', { bubbles: true, cancelable: true, dataTransfer }));
  });
  for (const name of [/^picked\.txt \d/, /^dropped\.txt \d/])
    await page.getByRole('button', { name }).waitFor();
  await composer.fill('Say hello.');
  await composer.press('Enter');
  await page
    .getByText(/tok(ens)?\/s/)
    .first()
    .waitFor();

  desktop.pressShortcut('CmdOrCtrl+K');
  await page.getByRole('combobox').last().fill('Export as JSON');
  const download = page.waitForEvent('download');
  await page.getByRole('option', { name: 'Export as JSON' }).click();
  // The shell lets only the page's own blobs be saved.
  expect((await download).url()).toMatch(/^blob:/);
  expect(readFileSync(await (await download).path(), 'utf8')).toMatch(/Café[^]*Tea|Tea[^]*Café/);

  await page.reload();
  await page.getByText('Say hello').first().waitFor();
  expect(
    await page.evaluate("['require', 'ipcRenderer', 'toMain'].filter((name) => name in window)"),
  ).toEqual([]);
  expect(errors).toEqual([]);
});
