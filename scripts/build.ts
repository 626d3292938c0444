import { buildAddonScripts } from './app/addon-scripts.ts';
import { buildMain } from './app/main.ts';
import { buildPreload } from './app/preload.ts';
import { buildRenderer } from './app/renderer.ts';
import { buildAddons } from './native/build.ts';
import { buildNotices } from './notices/notices.ts';
import { runScript } from './support/script.ts';

await runScript(async () => {
  await buildAddons();
  await buildMain();
  await buildAddonScripts();
  await buildPreload();
  await buildRenderer();
  await buildNotices();
});
