// Compiles the GPU kernels into the texts that the addon embeds. With --check, fails if those are stale.
import { readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parseArgs } from 'node:util';
import {
  embeddedMetal,
  embeddedProductsPtx,
  embeddedPtx,
  GENERATED,
  GENERATED_PRODUCTS,
} from './kernels/generate.ts';
import { runScript } from './support/script.ts';

await runScript(async () => {
  const { check } = parseArgs({ options: { check: { type: 'boolean' } } }).values;
  const texts = {
    [join(GENERATED, 'metal.embed')]: embeddedMetal(),
    [join(GENERATED, 'ptx.embed')]: await embeddedPtx(),
    [join(GENERATED_PRODUCTS, 'ampere.embed')]: await embeddedProductsPtx('ampere'),
    [join(GENERATED_PRODUCTS, 'hopper.embed')]: await embeddedProductsPtx('hopper'),
  };
  for (const [path, text] of Object.entries(texts)) {
    if (!check) writeFileSync(path, text);
    else if (readFileSync(path, 'utf8') !== text) {
      throw new Error(`${relative('.', path)} is stale. Run \`npm run kernels\`, and commit the result.`);
    }
  }
});
