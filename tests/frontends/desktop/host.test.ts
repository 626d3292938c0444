import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { commandSchema } from '../../../contract/app.ts';
import { startDesktop } from './support/desktop.ts';

test('each load of the page gets a working port of its own', async () => {
  const { connect, home } = await startDesktop();
  const before = connect();
  expect(await before.client.app.info()).toMatchObject({ host: 'desktop', dataFolder: home });
  before.port.close();
  expect(await connect().client.app.info()).toMatchObject({ host: 'desktop' });
});

test('every command has a shortcut that reaches the page', async () => {
  const shortcuts = {
    'new-chat': 'N',
    'new-canvas': 'Shift+N',
    'open-model': 'O',
    'show-compare': 'Shift+X',
    'show-models': 'Shift+M',
    'show-presets': 'Shift+Y',
    'show-api': 'Shift+L',
    stop: '.',
    'toggle-palette': 'K',
    'toggle-sidebar': 'B',
    'toggle-sampling': 'I',
    'toggle-activity': 'Shift+A',
  };
  const { connect, pressShortcut } = await startDesktop();
  const commands = await connect().client.app.commands();
  for (const command of commandSchema.options) {
    pressShortcut(`CmdOrCtrl+${shortcuts[command]}`);
    expect((await commands.next()).value).toBe(command);
  }
});

test('the picker gives the chosen path, or null when cancelled', async () => {
  const { connect, dialog, windows } = await startDesktop();
  const { client } = connect();
  dialog.showOpenDialog.mockResolvedValueOnce({ canceled: false, filePaths: ['/models/a.gguf'] });
  expect(await client.app.choosePath({ kind: 'gguf' })).toBe('/models/a.gguf');
  dialog.showOpenDialog.mockResolvedValueOnce({ canceled: true, filePaths: [] });
  expect(await client.app.choosePath({ kind: 'folder' })).toBeNull();
  expect(dialog.showOpenDialog.mock.calls).toMatchObject([
    [windows[0], { properties: ['openFile'] }],
    [windows[0], { properties: ['openDirectory'] }],
  ]);
});

test.each([
  ['a text field', true, true, ['cut', 'copy', 'paste', 'selectAll']],
  ['selected text', false, true, ['copy']],
  ['anything else', false, false, undefined],
])('a right click on %s offers what can be done there', async (_place, isEditable, canCopy, roles) => {
  const { windows, Menu } = await startDesktop();
  Menu.buildFromTemplate.mockClear();
  windows[0].webContents.emit(
    'context-menu',
    {},
    { isEditable, editFlags: { canCopy }, dictionarySuggestions: [] },
  );
  expect(Menu.buildFromTemplate.mock.lastCall?.[0].map(({ role }) => role)).toEqual(roles);
});

test('the Help menu shows the notices, and the command line tool only in an installed app', async () => {
  const helpOf = ({ Menu }) => Menu.setApplicationMenu.mock.lastCall[0].template.at(-1).submenu;
  const isTool = ({ label }) => label === 'Show Command Line Tool';
  expect(helpOf(await startDesktop()).some(isTool)).toBe(false);

  const installed = await startDesktop({ isPackaged: true });
  helpOf(installed).find(isTool).click();
  helpOf(installed)
    .find(({ label }) => label?.includes('Notices'))
    .click();
  const [[tool], [notices]] = installed.shell.showItemInFolder.mock.calls;
  expect(tool).toMatch(/bin.gesso(\.cmd)?$/);
  expect(readFileSync(notices, 'utf8')).toContain('llama.cpp');
});
