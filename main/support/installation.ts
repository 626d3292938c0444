import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const require = createRequire(import.meta.url);

/** The folder that holds package.json, whether this code runs from source or from dist/. */
export const ROOT = dirname(require.resolve('#package.json'));

export const VERSION = (require('#package.json') as { version: string }).version;

export const ADDON_PATH = join(ROOT, 'build', 'gesso.node');

/** A second addon, which is opened only to read a picture. */
export const PROJECTOR_ADDON_PATH = join(ROOT, 'build', 'projector.node');

export const RENDERER_FOLDER = join(ROOT, 'dist', 'renderer');

export const NOTICES_PATH = join(ROOT, 'dist', 'THIRD-PARTY-NOTICES.txt');

/** The plain Node 24 that ships with the app, and that the engine runs under. */
export const NODE_PATH = join(
  dirname(require.resolve('node/package.json')),
  'bin',
  process.platform === 'win32' ? 'node.exe' : 'node',
);

/**
 * The file of a module to start as a process or a thread: TypeScript from source, or its bundle in dist/. `module` is
 * its path from main/, with no extension.
 */
export function entryPoint(module: string): string {
  return import.meta.url.endsWith('.ts')
    ? join(ROOT, 'main', `${module}.ts`)
    : join(ROOT, 'dist', 'main', `${module}.js`);
}
