import { launchDesktop } from '../desktop/launch.ts';
import { hasDisplay } from '../web/open-browser.ts';
import { serveToBrowser } from './web.ts';

/** What a bare `gesso` does: the desktop app where it can open, else the same app in a browser. */
export async function openApp(): Promise<void> {
  const launch = await launchDesktop();
  if (launch.opened) return;
  process.stderr.write(`Serving Gesso to a browser instead of its own window, because ${launch.reason}.\n`);
  await serveToBrowser({ open: hasDisplay() });
}
