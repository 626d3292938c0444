import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PAGE, startDesktop } from './support/desktop.ts';
import { createDownload, isPrevented } from './support/electron-double.ts';

test('an export asks where to go, and a failure to write it is shown, but not a cancel', async () => {
  const { session, dialog } = await startDesktop();
  for (const state of ['completed', 'cancelled', 'interrupted']) {
    const item = createDownload(`blob:${PAGE}1f2e`, `${state}.json`);
    expect(isPrevented(session.defaultSession, 'will-download', {}, item)).toBe(false);
    expect(item.setSaveDialogOptions.mock.lastCall[0].defaultPath).toBe(join(tmpdir(), `${state}.json`));
    item.emit('done', {}, state);
  }
  expect(dialog.showErrorBox.mock.calls).toEqual([
    ['interrupted.json could not be saved', expect.any(String)],
  ]);
});

test('nothing but what the page made itself is saved', async () => {
  const { session } = await startDesktop();
  for (const address of ['https://example.test/a.exe', 'blob:https://example.test/1f2e', 'file:///a']) {
    expect(isPrevented(session.defaultSession, 'will-download', {}, createDownload(address, 'a'))).toBe(true);
  }
});
