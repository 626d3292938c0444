import { join } from 'node:path';
import {
  app,
  BrowserWindow,
  dialog,
  Menu,
  nativeTheme,
  type MenuItemConstructorOptions as Item,
} from 'electron';
import type { Log } from '../../activity/log.ts';
import { hasCode, messageOf } from '../../support/errors.ts';
import { ROOT } from '../../support/installation.ts';
import { PAGE_ADDRESS } from './scheme.ts';

export const ICON_PATH = join(ROOT, 'resources', 'icons', 'icon.png');
const PRELOAD_PATH = join(ROOT, 'dist', 'preload', 'preload.cjs');

/** The page's own background, which the window shows while the page loads and when it is resized. */
function backgroundColor(): string {
  return nativeTheme.shouldUseDarkColors ? '#1c1a18' : '#fcfaf7';
}

/** Brings the window forward, opening it if there is none. */
export function showWindow(log: Log): void {
  const window = BrowserWindow.getAllWindows()[0] ?? openWindow(log);
  if (window.isMinimized()) window.restore();
  window.show();
}

function openWindow(log: Log): BrowserWindow {
  const window = new BrowserWindow({
    // Electron remembers the window's place and size under this name.
    name: 'main',
    windowStatePersistence: true,
    title: 'Gesso',
    icon: ICON_PATH,
    width: 1200,
    height: 800,
    minWidth: 640,
    minHeight: 480,
    backgroundColor: backgroundColor(),
    titleBarStyle: process.platform === 'darwin' ? 'hiddenInset' : 'default',
    webPreferences: { preload: PRELOAD_PATH, sandbox: true, contextIsolation: true, nodeIntegration: false },
  });
  if (!app.isPackaged) app.dock?.setIcon(ICON_PATH);
  followTheme(window);
  addContextMenu(window);
  loadPage(window, log);
  return window;
}

function followTheme(window: BrowserWindow): void {
  const repaint = (): void => window.setBackgroundColor(backgroundColor());
  nativeTheme.on('updated', repaint);
  window.on('closed', () => nativeTheme.off('updated', repaint));
}

/** Main owns the chats, so a page that fails loses nothing. Asking first keeps a crash from looping. */
function loadPage(window: BrowserWindow, log: Log): void {
  const load = (): void => {
    window.loadURL(PAGE_ADDRESS).catch((error: unknown) => {
      // A reload or a quit cuts a load short, which is no failure.
      if (!hasCode(error, 'ERR_ABORTED')) log.error(`The window could not load: ${messageOf(error)}`);
    });
  };
  const offerReload = async (reason: string): Promise<void> => {
    log.error(`The window stopped working (${reason}).`);
    const { response } = await dialog.showMessageBox(window, {
      type: 'error',
      message: 'The window stopped working.',
      detail: `Your chats are saved. The cause: ${reason}.`,
      buttons: ['Reload', 'Quit'],
    });
    if (response !== 0) app.quit();
    else if (!window.isDestroyed()) load();
  };
  window.webContents.on('render-process-gone', (_event, { reason }) => {
    if (reason !== 'clean-exit') void offerReload(reason);
  });
  load();
}

/** Electron has no right-click menu of its own. */
function addContextMenu(window: BrowserWindow): void {
  const contents = window.webContents;
  contents.on('context-menu', (_event, { isEditable, editFlags, dictionarySuggestions }) => {
    if (!isEditable && !editFlags.canCopy) return;
    const corrections = dictionarySuggestions.map((word): Item => ({
      label: word,
      click: () => contents.replaceMisspelling(word),
    }));
    const editing: Item[] = [
      { role: 'cut', enabled: editFlags.canCut },
      { role: 'copy', enabled: editFlags.canCopy },
      { role: 'paste', enabled: editFlags.canPaste },
      { role: 'selectAll' },
    ];
    if (corrections.length > 0) corrections.push({ type: 'separator' });
    Menu.buildFromTemplate(isEditable ? [...corrections, ...editing] : [{ role: 'copy' }]).popup({ window });
  });
}
