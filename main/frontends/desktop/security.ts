import { app, dialog, session, shell } from 'electron';
import type { Log } from '../../activity/log.ts';
import { messageOf } from '../../support/errors.ts';
import { isOwnPage, PAGE_ADDRESS } from './scheme.ts';

/** A model writes the links, and other schemes can open local files or start programs. */
const EXTERNAL_PROTOCOLS = ['https:', 'http:', 'mailto:'];

function openInBrowser(address: string): void {
  const url = URL.parse(address);
  if (!url || !EXTERNAL_PROTOCOLS.includes(url.protocol)) return;
  shell.openExternal(url.href).catch((error: unknown) => {
    dialog.showErrorBox(`Could not open ${url.href}`, messageOf(error));
  });
}

/** Every page is sandboxed and stays on our own origin. Its links open in the user's browser. */
export function restrictPages(): void {
  // Whoever passes the switch, such as a test runner in a container, has chosen to go without.
  if (!app.commandLine.hasSwitch('no-sandbox')) app.enableSandbox();
  app.on('web-contents-created', (_event, contents) => {
    contents.on('will-frame-navigate', (event) => {
      if (!isOwnPage(event.url)) event.preventDefault();
    });
    contents.on('will-attach-webview', (event) => event.preventDefault());
    contents.setWindowOpenHandler(({ url }) => {
      openInBrowser(url);
      return { action: 'deny' };
    });
  });
}

/** An AppImage passes the switch by itself where the system gives it no sandbox, so the user may not know. */
export function warnIfUnconfined(log: Log): void {
  if (!app.commandLine.hasSwitch('no-sandbox')) return;
  log.warn(
    'The window runs without its sandbox, because it was started with --no-sandbox. The deb package sets one up.',
  );
}

function isAllowed(permission: string, address: string): boolean {
  return permission === 'clipboard-sanitized-write' && isOwnPage(address);
}

/** The page may copy text, and do nothing else that needs a permission. */
export function restrictSession(): void {
  const { defaultSession } = session;
  defaultSession.setPermissionCheckHandler((_contents, permission, origin) => isAllowed(permission, origin));
  defaultSession.setPermissionRequestHandler((_contents, permission, answer, { requestingUrl }) => {
    answer(isAllowed(permission, requestingUrl));
  });
}

/**
 * macOS checks spelling itself. Elsewhere Chromium starts to fetch a dictionary from Google as soon as a session
 * exists, even with the checker off. So each session is caught as it is made, and given an address on no network.
 */
export function keepSpellingOffline(): void {
  if (process.platform === 'darwin') return;
  app.on('session-created', (created) => {
    created.setSpellCheckerDictionaryDownloadURL(`${PAGE_ADDRESS}dictionaries/`);
    created.setSpellCheckerLanguages([]);
    created.setSpellCheckerEnabled(false);
  });
}
