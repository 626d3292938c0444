import type { Browser } from 'playwright-core';
import { startWebServer } from '../../main/frontends/web/server.ts';
import { openServices, type Services } from '../../main/services/services.ts';
import { launchChromium } from '../../tests/interface/support/chromium.ts';

export const WINDOW = { viewport: { width: 1400, height: 860 } };

/** The real app on a data folder, and Chromium to open its `address` in. Both end with `cleanUps`. */
export async function openApp(
  cleanUps: AsyncDisposableStack,
  home: string,
): Promise<{ services: Services; address: string; browser: Browser }> {
  const services = cleanUps.adopt(openServices({ home }), ({ close }) => close());
  const { address } = cleanUps.adopt(await startWebServer(services, { port: 0 }), ({ close }) => close());
  return { services, address, browser: cleanUps.use(await launchChromium()) };
}
