import { _electron, type Browser, type Page } from 'playwright-core';
import { afterAll, onTestFinished, test } from 'vitest';
import { installedElectron } from '../../../main/frontends/desktop/launch.ts';
import { openServices, type Services } from '../../../main/services/services.ts';
import { ROOT } from '../../../main/support/installation.ts';
import { startWebServer } from '../../../main/frontends/web/server.ts';
import { startWeb, temporaryHome } from '../../support/home.ts';
import { realModel } from '../../support/real-model.ts';
import { findChromium, launchChromium, NO_CHROMIUM } from './chromium.ts';
import { watchForFaults } from './page.ts';

const VIEWPORT = { width: 1400, height: 860 };
const hasDisplay =
  process.platform !== 'linux' || Boolean(process.env.DISPLAY ?? process.env.WAYLAND_DISPLAY);
const electron = hasDisplay ? installedElectron() : null;

let browser: Promise<Browser> | undefined;
afterAll(async () => (await browser)?.close());

function testNeeding(available: boolean) {
  return (name: string, body: () => Promise<void>) =>
    test(name, async ({ skip }) => {
      // In CI the test goes ahead, and fails for want of a browser.
      skip(!available && process.env.CI !== 'true', NO_CHROMIUM);
      await body();
    });
}

/** For a test that calls `launchApp`. */
export const appTest = testNeeding(electron !== null || findChromium() !== undefined);
/** For a test that calls `newPage`, `servePage` or `serveApp`. */
export const browserTest = testNeeding(findChromium() !== undefined);

export async function newPage(options?: { disconnects: boolean }) {
  browser ??= launchChromium({ preferShell: true });
  const context = await (
    await browser
  ).newContext({ viewport: VIEWPORT, permissions: ['clipboard-read', 'clipboard-write'] });
  onTestFinished(() => context.close());
  const page = await context.newPage();
  await watchForFaults(page, options);
  return page;
}

interface RunningApp {
  page: Page;
  quit: () => Promise<unknown>;
}

/** The whole app as a user starts it: the desktop window where Electron is installed, else `gesso web`. */
export async function launchApp(home: string, env: Record<string, string> = {}): Promise<RunningApp> {
  if (electron === null) {
    const { address, stop } = await startWeb({ home, env });
    onTestFinished(async () => void (await stop()));
    const page = await newPage({ disconnects: true });
    await page.goto(address);
    return { page, quit: () => page.close().then(() => stop()) };
  }
  const inherited = Object.entries(process.env).filter(([name]) => name !== 'ELECTRON_RUN_AS_NODE');
  const desktop = await _electron.launch({
    executablePath: electron,
    args: [ROOT],
    env: { ...(Object.fromEntries(inherited) as Record<string, string>), GESSO_HOME: home, ...env },
  });
  onTestFinished(() => desktop.close());
  const page = await desktop.firstWindow();
  await page.setViewportSize(VIEWPORT);
  await watchForFaults(page);
  return { page, quit: () => desktop.close() };
}

/** The real services in this process, where a test can reach them, with the real model in the library. */
export async function realServices() {
  const services = openServices({ home: temporaryHome() });
  onTestFinished(services.close);
  const { name } = await services.library.resolve((await realModel()).path);
  return { services, model: name };
}

/** Any services, served to Chromium. */
export async function servePage(services: Services, options?: { disconnects: boolean }) {
  const server = await startWebServer(services, { port: 0 });
  onTestFinished(server.close);
  const page = await newPage(options);
  await page.goto(server.address);
  return { page, server };
}

/** The real services, served to Chromium. */
export async function serveApp(options?: { disconnects: boolean }) {
  const { services, model } = await realServices();
  return { services, model, ...(await servePage(services, options)) };
}
