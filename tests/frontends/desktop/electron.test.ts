import { spawnSync } from 'node:child_process';
import { existsSync, globSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { installedElectron } from '../../../main/frontends/desktop/launch.ts';
import { ROOT } from '../../../main/support/installation.ts';
import { hasDisplay } from '../../../main/frontends/web/open-browser.ts';
import { launchApp } from '../../interface/support/app.ts';
import { temporaryHome } from '../../support/home.ts';
import { PAGE } from './support/desktop.ts';

// The workflow sets the variable, so that it cannot pass on a browser in Electron's place.
test('in the real Electron, the page gets its port, a second instance leaves, and a quit is clean', async ({
  skip,
}) => {
  const electron = hasDisplay() ? installedElectron() : null;
  skip(
    electron === null && !process.env.GESSO_REQUIRE_ELECTRON,
    "This needs Electron's binary and a display.",
  );
  const home = temporaryHome();
  const { page, quit } = await launchApp(home);
  expect(page.url()).toContain(PAGE);
  await page.getByRole('button', { name: 'Models' }).first().waitFor();
  expect(await page.evaluate("['require', 'process'].filter((name) => name in window)")).toEqual([]);

  const env = { ...process.env, GESSO_HOME: home, ELECTRON_RUN_AS_NODE: undefined };
  expect(spawnSync(electron, [ROOT], { env, timeout: 60_000, encoding: 'utf8' })).toMatchObject({
    status: 0,
  });
  expect(page.isClosed()).toBe(false);

  await quit();
  expect(existsSync(join(home, 'gesso.db-wal'))).toBe(false);
  expect(globSync('**/*.bdic', { cwd: home }), 'downloaded dictionaries').toEqual([]);
});
