import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, test, vi } from 'vitest';
import { textOf } from '../../../contract/parts.ts';
import { READY_LINE } from '../../../main/frontends/desktop/ready-line.ts';
import { ROOT } from '../../../main/support/installation.ts';
import { temporaryHome } from '../../support/home.ts';
import { roomyModel } from '../../support/services.ts';
import { PAGE, pretendPlatform, startDesktop } from './support/desktop.ts';

describe('start-up', () => {
  test('opens one window on the page, with files that exist, and tells the launcher', async () => {
    const { windows, dialog, printed } = await startDesktop();
    expect(dialog.showErrorBox).not.toHaveBeenCalled();
    expect(windows).toHaveLength(1);
    expect(windows[0].loadURL).toHaveBeenCalledExactlyOnceWith(PAGE);
    expect(existsSync(windows[0].options.webPreferences.preload)).toBe(true);
    expect(existsSync(windows[0].options.icon)).toBe(true);
    expect(printed).toHaveBeenCalledWith(READY_LINE);
  });

  test("paints the window in the page's own background, light and dark", async () => {
    const theme = readFileSync(join(ROOT, 'renderer', 'styles', 'theme.css'), 'utf8');
    const [, light, dark] = /--color-canvas: light-dark\((#\w+), (#\w+)\)/.exec(theme) ?? [];
    const { windows, nativeTheme } = await startDesktop();
    expect(windows[0].options.backgroundColor).toBe(light);
    nativeTheme.shouldUseDarkColors = true;
    nativeTheme.emit('updated');
    expect(windows[0].setBackgroundColor).toHaveBeenCalledWith(dark);
  });

  test.each([
    ['the database is from a newer version', ''],
    ['the data folder cannot be made', 'gesso.db/inside'],
  ])('shows a dialog and exits when %s', async (_cause, home) => {
    const folder = temporaryHome();
    new Database(join(folder, 'gesso.db')).exec('PRAGMA user_version = 9999').close();
    vi.spyOn(console, 'error').mockImplementation(() => undefined);
    const { dialog, windows, exited } = await startDesktop({ home: join(folder, home) });
    expect(await exited).toBe(1);
    expect(dialog.showErrorBox).toHaveBeenCalledWith(
      'Gesso could not start',
      expect.stringContaining(folder),
    );
    expect(windows).toEqual([]);
  });
});

describe('a second instance', () => {
  test("on the same data folder brings the first one's window back, and leaves before it opens anything", async () => {
    const first = await startDesktop();
    first.windows[0].minimized = true;
    first.windows[0].show.mockClear();
    first.printed.mockClear();

    const second = await startDesktop({ home: first.home });
    expect(await second.exited).toBe(0);
    expect(second.windows).toEqual([]);
    expect(second.printed).not.toHaveBeenCalled();
    expect(first.windows).toMatchObject([{ minimized: false }]);
    expect(first.windows[0].show).toHaveBeenCalledOnce();
  });

  test('on another data folder is an app of its own', async () => {
    const apps = [await startDesktop(), await startDesktop()];
    expect(apps.map(({ windows }) => windows.length)).toEqual([1, 1]);
  });
});

test('when Windows shuts down, which sends no quit, the database is closed all the same', async () => {
  const { windows, home } = await startDesktop();
  expect(existsSync(join(home, 'gesso.db-wal'))).toBe(true);
  windows[0].emit('session-end');
  await expect.poll(() => existsSync(join(home, 'gesso.db-wal'))).toBe(false);
});

describe('closing the window', () => {
  test('quits on Linux and Windows', async () => {
    const { windows, exited } = await startDesktop();
    pretendPlatform('linux');
    windows[0].close();
    expect(await exited).toBe(0);
  });

  test('leaves the app running on macOS, where a shortcut reopens it and reaches the new page', async () => {
    const { windows, pressShortcut, connect } = await startDesktop();
    pretendPlatform('darwin');
    windows[0].close();
    pressShortcut('CmdOrCtrl+O');
    expect(windows[0].options.titleBarStyle).toBe('hiddenInset');
    const commands = await connect().client.app.commands();
    expect((await commands.next()).value).toBe('open-model');
  });
});

test('a quit in the middle of a reply saves it and closes the database before the app exits', async () => {
  const first = await startDesktop();
  const { client } = first.connect();
  await client.models.add({ reference: await roomyModel() });
  let model = '';
  for await (const models of await client.models.list()) if ((model = models[0]?.name)) break;
  const { chatId } = await client.chats.start({
    text: 'Hi',
    model,
    systemPrompt: '',
    settings: { temperature: 0, loop_guard: false },
  });
  let shown = '';
  for await (const event of await client.chats.watch({ chatId })) {
    if (event.type === 'snapshot')
      expect(event.chat.messages[1]).toMatchObject({ status: 'streaming', error: null });
    if (event.type === 'snapshot') shown = textOf(event.chat.messages[1].parts);
    if (event.type === 'parts') shown += textOf(event.parts);
    if (shown.length > 3) break;
  }

  first.app.quit();
  first.app.emit('second-instance');
  expect(await first.exited).toBe(0);
  expect(first.windows).toEqual([]);
  // SQLite removes its write-ahead log when the last connection closes.
  expect(existsSync(join(first.home, 'gesso.db-wal'))).toBe(false);

  const second = await startDesktop({ home: first.home });
  const { value } = await (await second.connect().client.chats.watch({ chatId })).next();
  expect(value.chat.messages[1].status).toBe('stopped');
  expect(textOf(value.chat.messages[1].parts).slice(0, shown.length)).toBe(shown);
});

test('a page that crashes is loaded again once the user agrees', async () => {
  const { windows, dialog, home } = await startDesktop();
  dialog.showMessageBox.mockResolvedValue({ response: 0 });
  windows[0].webContents.emit('render-process-gone', {}, { reason: 'oom' });
  await expect.poll(() => windows[0].loadURL.mock.calls).toEqual([[PAGE], [PAGE]]);
  expect(readFileSync(join(home, 'logs', 'gesso.log'), 'utf8')).toContain('stopped working (oom)');
});
