import { basename, dirname, join, relative } from 'node:path';
import { ROOT } from '../../main/support/installation.ts';
import { projectFiles } from '../support/files.ts';
import { buildFolder } from './folder.ts';

/** What starts by its path, as a process or a thread, and what the addon's scripts import. */
const ENTRIES = ['main/**/{main,*-main,worker,thread,lifeline}.ts', 'main/support/{errors,installation}.ts'];

/** The packages that a launch would load file by file. None of them reads a file of its own. */
const BUNDLED_PACKAGES = [
  '@eslint-community/regexpp',
  '@hono/node-server',
  '@huggingface/gguf',
  '@huggingface/jinja',
  '@huggingface/tasks',
  'commander',
  'decimal.js',
  'diff',
  'electron-log',
  'hono',
  'jsonc-parser',
  'stubborn-fs',
  'stubborn-utils',
  'zod',
];

/**
 * A bundle for each entry, in the entry's own place. Finding and linking several hundred modules would take Node longer
 * than loading a small model does. What an entry imports lazily stays lazy, in files beside it.
 */
export function buildMain(): Promise<void> {
  return buildFolder('main', ['{main,contract,resources}/**/*.{ts,json}'], async (draft) => {
    const { build } = await import('vite');
    for (const entry of projectFiles(...ENTRIES)) {
      const name = basename(entry, '.ts');
      await build({
        root: ROOT,
        configFile: false,
        publicDir: false,
        logLevel: 'warn',
        ssr: { noExternal: BUNDLED_PACKAGES },
        build: {
          ssr: entry,
          target: 'esnext',
          outDir: join(draft, relative(join(ROOT, 'main'), dirname(entry))),
          emptyOutDir: false,
          minify: false,
          rolldownOptions: {
            // A thread that takes one function from the contract must not build the schemas beside it.
            treeshake: { moduleSideEffects: false, manualPureFunctions: ['z'] },
            output: { entryFileNames: `${name}.js`, chunkFileNames: `${name}.[name].js` },
          },
        },
      });
    }
  });
}
