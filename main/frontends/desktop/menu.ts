import { EventEmitter, on } from 'node:events';
import { join } from 'node:path';
import { app, Menu, shell, type MenuItemConstructorOptions as Item } from 'electron';
import type { Command } from '../../../contract/app.ts';
import type { DataPaths } from '../../store/data-folder.ts';
import { NOTICES_PATH, ROOT, VERSION } from '../../support/installation.ts';
import { ICON_PATH } from './window.ts';

const COMMANDS: Record<Command, Item> = {
  'new-chat': { label: 'New Chat', accelerator: 'CmdOrCtrl+N' },
  'new-canvas': { label: 'New Canvas', accelerator: 'CmdOrCtrl+Shift+N' },
  'open-model': { label: 'Open Model…', accelerator: 'CmdOrCtrl+O' },
  stop: { label: 'Stop Reply', accelerator: 'CmdOrCtrl+.' },
  'show-compare': { label: 'Compare', accelerator: 'CmdOrCtrl+Shift+X' },
  'show-models': { label: 'Models', accelerator: 'CmdOrCtrl+Shift+M' },
  'show-presets': { label: 'Presets', accelerator: 'CmdOrCtrl+Shift+Y' },
  'show-api': { label: 'API', accelerator: 'CmdOrCtrl+Shift+L' },
  'toggle-palette': { label: 'Search and Commands…', accelerator: 'CmdOrCtrl+K' },
  'toggle-sidebar': { label: 'Sidebar', accelerator: 'CmdOrCtrl+B' },
  'toggle-sampling': { label: 'Sampling', accelerator: 'CmdOrCtrl+I' },
  'toggle-activity': { label: 'Activity', accelerator: 'CmdOrCtrl+Shift+A' },
};

const SEPARATOR: Item = { type: 'separator' };

/** Where an installer puts the `gesso` command. */
function commandLineItems(): Item[] {
  const path = join(ROOT, '..', 'bin', process.platform === 'win32' ? 'gesso.cmd' : 'gesso');
  return app.isPackaged
    ? [{ label: 'Show Command Line Tool', click: () => shell.showItemInFolder(path) }]
    : [];
}

export function installMenu(paths: DataPaths, send: (command: Command) => void): void {
  const isMac = process.platform === 'darwin';
  const item = (command: Command): Item => ({ ...COMMANDS[command], click: () => send(command) });
  const template: Item[] = [
    ...(isMac ? [{ role: 'appMenu' } as const] : []),
    {
      label: '&File',
      submenu: [
        item('new-chat'),
        item('new-canvas'),
        item('open-model'),
        SEPARATOR,
        item('stop'),
        SEPARATOR,
        { role: isMac ? 'close' : 'quit' },
      ],
    },
    { role: 'editMenu' },
    {
      label: '&View',
      submenu: [
        item('toggle-palette'),
        SEPARATOR,
        item('show-compare'),
        item('show-models'),
        item('show-presets'),
        item('show-api'),
        SEPARATOR,
        item('toggle-sidebar'),
        item('toggle-sampling'),
        item('toggle-activity'),
        SEPARATOR,
        { role: 'resetZoom' },
        { role: 'zoomIn' },
        // The role's own shortcut is +, which needs Shift on most keyboards.
        { role: 'zoomIn', accelerator: 'CmdOrCtrl+=', visible: false },
        { role: 'zoomOut' },
        SEPARATOR,
        { role: 'togglefullscreen' },
      ],
    },
    { role: 'windowMenu' },
    {
      role: 'help',
      submenu: [
        { label: 'Show Log File', click: () => shell.showItemInFolder(paths.log) },
        { label: 'Show Data Folder', click: () => shell.showItemInFolder(paths.database) },
        ...commandLineItems(),
        { label: 'Show Third-Party Notices', click: () => shell.showItemInFolder(NOTICES_PATH) },
        SEPARATOR,
        { role: 'reload' },
        { role: 'toggleDevTools' },
        ...(isMac ? [] : [SEPARATOR, { role: 'about' } as const]),
      ],
    },
  ];
  app.setAboutPanelOptions({ applicationName: 'Gesso', applicationVersion: VERSION, iconPath: ICON_PATH });
  Menu.setApplicationMenu(Menu.buildFromTemplate(template));
}

/** Carries the menu's commands to the page. */
export class CommandChannel {
  readonly #events = new EventEmitter<{ command: [Command] }>();
  /** On macOS the menu works with no window open, so a command may have to wait for the page to load. */
  #waiting: Command | undefined;

  send(command: Command): void {
    if (!this.#events.emit('command', command)) this.#waiting = command;
  }

  async *receive(signal?: AbortSignal): AsyncGenerator<Command, void> {
    try {
      const commands = on(this.#events, 'command', { signal }) as AsyncIterable<[Command]>;
      if (this.#waiting) this.send(this.#waiting);
      this.#waiting = undefined;
      for await (const [command] of commands) yield command;
    } catch (error) {
      if (!signal?.aborted) throw error;
    }
  }
}
