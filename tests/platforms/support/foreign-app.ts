// The built app as another platform would have it installed.
import { createHash } from 'node:crypto';
import { copyFileSync, cpSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from '../../../main/support/installation.ts';
import { buildAddons } from '../../../scripts/native/build.ts';
import { run } from '../../../scripts/support/command.ts';
import { update } from '../../../scripts/support/incremental.ts';

export const PLATFORMS_CACHE = join(ROOT, '.cache', 'platforms');
export const COMMAND_LINE = join('dist', 'main', 'frontends', 'cli', 'main.js');

interface Target {
  addon: 'windows' | 'aarch64';
  /** The package that holds its Node. */
  node: string;
  /** Its packages of native code, which the lock file pins. */
  prebuilt: string[];
}

const LOCKED: Record<string, { version: string; integrity: string; dev?: true; os?: string[] }> = JSON.parse(
  readFileSync(join(ROOT, 'package-lock.json'), 'utf8'),
).packages;

export const execute = (program: string, ...args: string[]) => run({ program, args });

/** Hard links, since Node follows a symbolic link back to this machine's own packages. */
async function linkInto(folder: string, ...sources: string[]) {
  mkdirSync(folder, { recursive: true });
  await execute('cp', '--archive', '--link', '--target-directory', folder, ...sources);
}

/** A package's files from the user's npm registry, fetched once. */
async function fetchPackage(name: string, { version, integrity }: { version: string; integrity?: string }) {
  const output = join(PLATFORMS_CACHE, 'packages', name);
  await update({
    output,
    recipe: version,
    make: async (draft) => {
      const scratch = dirname(draft);
      const printed = await execute(
        'npm',
        'pack',
        '--silent',
        '--pack-destination',
        scratch,
        `${name}@${version}`,
      );
      const tarball = join(scratch, printed.trim());
      const digest = createHash('sha512').update(readFileSync(tarball)).digest('base64');
      if (integrity) expect(`sha512-${digest}`, `the checksum of ${name}`).toBe(integrity);
      mkdirSync(draft);
      await execute('tar', '--extract', '--strip-components=1', '--file', tarball, '--directory', draft);
      return [];
    },
  });
  return output;
}

/** Compiles and fetches what a target needs. The function that it returns lays the app out in a folder. */
export async function foreignApp(target: Target) {
  const [addons, node, ...prebuilt] = await Promise.all([
    buildAddons(target.addon),
    // The `node` package fetches this one in its install script, so the lock file has no checksum for it.
    fetchPackage(target.node, { version: LOCKED['node_modules/node'].version }),
    ...target.prebuilt.map((name) => fetchPackage(name, LOCKED[`node_modules/${name}`])),
  ]);

  return async function install(app: string) {
    const portable = Object.keys(LOCKED).filter(
      (path) =>
        path.lastIndexOf('node_modules/') === 0 &&
        path !== 'node_modules/node' &&
        !LOCKED[path].dev &&
        !LOCKED[path].os &&
        existsSync(join(ROOT, path)),
    );
    for (const [scope, paths] of Map.groupBy(portable, dirname)) {
      await linkInto(join(app, scope), ...paths.map((path) => join(ROOT, path)));
    }
    for (const [index, name] of target.prebuilt.entries()) {
      await linkInto(join(app, 'node_modules', dirname(name)), prebuilt[index]);
    }
    await linkInto(join(app, 'node_modules', 'node'), join(node, 'package.json'), join(node, 'bin'));
    for (const path of ['package.json', 'dist', 'resources']) {
      cpSync(join(ROOT, path), join(app, path), { recursive: true });
    }
    mkdirSync(join(app, 'build'));
    for (const addon of addons) copyFileSync(addon, join(app, 'build', basename(addon)));
  };
}
