import { relative } from 'node:path';
import { buildAddons } from './native/build.ts';
import { runScript, say } from './support/script.ts';

await runScript(async () => {
  for (const variant of ['windows', 'macos'] as const) {
    for (const addon of await buildAddons(variant)) say(`Linked ${relative('.', addon)}`);
  }
});
