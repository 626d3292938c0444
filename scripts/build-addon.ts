import { buildAddons } from './native/build.ts';
import { runScript } from './support/script.ts';

await runScript(buildAddons);
