import { mkdirSync, readdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../../main/support/installation.ts';
import { FULL } from '../support/full.ts';
import { execute, expectMainJob, outside } from './support.ts';

const { version, dependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

/** The checkout is built already. */
async function packInto(place: ReturnType<typeof outside>) {
  await execute('npm', ['pack', ROOT, '--ignore-scripts', '--silent'], place);
  return join(place.cwd, `gesso-${version}.tgz`);
}

function install(place: ReturnType<typeof outside>, ...args: string[]) {
  return execute('npm', ['install', ...args, '--prefer-offline', '--no-audit'], place);
}

describe.skipIf(process.platform === 'win32')('outside the checkout (needs POSIX links and signals)', () => {
  test("the tarball does the main job under the host's Node, beside only its declared dependencies", async () => {
    const place = outside();
    const modules = join(place.cwd, 'node_modules');
    const root = join(modules, 'gesso');
    mkdirSync(root, { recursive: true });
    await execute('tar', ['-xzf', await packInto(place), '-C', root, '--strip-components=1']);
    // Links stand in for npm's copies, which take most of a minute to unpack.
    for (const name of Object.keys(dependencies)) {
      mkdirSync(dirname(join(modules, name)), { recursive: true });
      symlinkSync(realpathSync(join(ROOT, 'node_modules', name)), join(modules, name));
    }
    const gesso = join(root, 'scripts', 'bootstrap', 'gesso.js');
    await expectMainJob(gesso, place);
    expect(readdirSync(join(root, 'dist'))).toContain('THIRD-PARTY-NOTICES.txt');

    // As if packed on another kind of machine. The compiler only lists the folders that it is given, and fails.
    writeFileSync(join(root, 'build', 'gesso.node'), 'for another machine');
    const CXX = join(place.cwd, 'compiler');
    writeFileSync(CXX, '#!/bin/sh\ncase "$*" in *-dM*) echo __GNUC__ 12;; *) ls -- "$@"; exit 1;; esac', {
      mode: 0o755,
    });
    const { stderr } = await execute(gesso, ['--version'], { ...place, env: { ...place.env, CXX } }).catch(
      (error) => error,
    );
    expect(stderr).toContain('must compile its addon');
    for (const header of ['napi.h', 'node_api.h', 'llama.h']) expect(stderr).toContain(header);
    expect(stderr).toMatch(/gesso: Could not compile its addon for this machine, for the reason above.\n$/);
  });

  describe.runIf(FULL)('installed by npm itself (test:full only)', { timeout: 1_800_000 }, () => {
    test('into a project, from the tarball', async () => {
      const place = outside();
      writeFileSync(join(place.cwd, 'package.json'), '{}');
      await install(place, await packInto(place));
      await expectMainJob(join(place.cwd, 'node_modules', '.bin', 'gesso'), place);
    });

    test('globally, from a git URL, which builds the last commit afresh', async () => {
      const place = outside();
      await install(place, `git+${pathToFileURL(ROOT)}`, '--global', '--prefix', place.cwd);
      await expectMainJob(join(place.cwd, 'bin', 'gesso'), place);
    });
  });
});
