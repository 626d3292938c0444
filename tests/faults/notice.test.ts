import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import type { Services } from '../../main/services/services.ts';
import { startWebServer } from '../../main/frontends/web/server.ts';
import { browserTest, newPage } from '../interface/support/app.ts';
import { button, expectAccessible } from '../interface/support/page.ts';
import { openUnchecked, spoiltHome } from './support/broken-homes.ts';
import { openHome } from './support/fixtures.ts';

async function openApp(services: Services) {
  const server = await startWebServer(services, { port: 0 });
  onTestFinished(server.close);
  const page = await newPage({ disconnects: true });
  await page.goto(server.address);
  return { page, quit: () => page.close().then(services.close) };
}

browserTest('the app tells of damage when it meets it, and after a restart what came back', async () => {
  // A path is shown as it is, and never as markup.
  const home = spoiltHome('messages', '&lt;b&gt; **data**');
  const first = await openApp(openUnchecked(home));
  await first.page.getByText('Branches, and a stop').click();
  const alert = first.page.getByRole('alert').filter({ hasText: 'Gesso has stopped saving' });
  expect(await alert.textContent()).toContain(`${join(home, 'gesso.db')} is damaged`);
  await expectAccessible(first.page);
  await first.quit();

  const { page } = await openApp(openHome(home));
  const notice = page.getByRole('status').filter({ hasText: 'Gesso had to rebuild its database' });
  expect(await notice.textContent()).toContain(join(home, 'damaged'));
  expect(await notice.textContent()).toMatch(/“Branches, and a stop”: \d messages from the backup/);
  await expectAccessible(page);
  await button(notice, 'Dismiss').press('Enter');
  await notice.waitFor({ state: 'detached' });
});
