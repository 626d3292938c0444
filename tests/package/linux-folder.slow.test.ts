import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join, relative } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { CHECK_MODEL } from '../../main/engine/process/addon/diffusion-gemma-check.ts';
import { ROOT } from '../../main/support/installation.ts';
import { temporaryHome } from '../support/home.ts';
import { execute, expectMainJob, outside } from './support.ts';

/** Stands in for Electron's executable. It ends with a wire of nine fuses, all on, for the real tool to flip. */
const ELECTRON =
  '#!/bin/sh\necho opened > "$GESSO_HOME.window"\nexit\ndL7pKGdnNz796PbbjQWNKmHXBZaB9tsX\x01\x09111111111';
/** Stands in for the tool that writes a deb, which is a download too. It keeps its orders and the desktop entry. */
const FPM =
  '#!/bin/sh\nfor arg; do case $arg in *.desktop) cat "${arg%%=*}";; esac; echo "$arg"; done > "$0.orders"';

const scratch = temporaryHome();
const folder = join(scratch, 'öut put', process.arch === 'x64' ? 'linux-unpacked' : 'linux-arm64-unpacked');
const app = join(folder, 'resources', 'app');
const gesso = join(folder, 'resources', 'bin', 'gesso');

function pack(...targets: string[]) {
  const config = [
    `-c.electronDist=${join(scratch, 'electron')}`,
    `-c.directories.output=${join(folder, '..')}`,
  ];
  const env = { ...process.env, CUSTOM_FPM_PATH: join(scratch, 'fpm') };
  return execute(process.execPath, [join(ROOT, 'scripts', 'package.ts'), ...targets, ...config], { env });
}

function filesIn(root: string) {
  return readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => !entry.isDirectory());
}

describe.runIf(process.platform === 'linux')(
  'the packed folder (on Linux, where a script stands in for Electron)',
  () => {
    beforeAll(async () => {
      mkdirSync(join(scratch, 'electron', 'resources'), { recursive: true });
      writeFileSync(join(scratch, 'electron', 'electron'), ELECTRON, { mode: 0o755 });
      writeFileSync(join(scratch, 'fpm'), FPM, { mode: 0o755 });
      await pack('--linux', 'deb');
    });

    test('runs the real model with its own Node, addon and llama.cpp', async () => {
      const place = outside();
      const { stdout } = await execute(gesso, ['doctor', '--json'], place);
      const { paths, versions } = JSON.parse(stdout);
      expect(versions.node).toBe(process.versions.node);
      expect([paths.addon, paths.llama_cpp].filter((path) => !path.startsWith(app))).toEqual([]);
      expect(readFileSync(join(app, relative(ROOT, CHECK_MODEL))).equals(readFileSync(CHECK_MODEL))).toBe(
        true,
      );
      await expectMainJob(gesso, place);
    });

    test('opens its own window for a bare `gesso`', async () => {
      const { cwd, env } = outside();
      await execute(gesso, [], { cwd, env: { ...env, DISPLAY: ':99' } });
      expect(readFileSync(`${env.GESSO_HOME}.window`, 'utf8')).toBe('opened\n');
    });

    test('has nothing that leads back to the checkout, and every package that main imports', () => {
      expect(filesIn(folder).filter((entry) => entry.isSymbolicLink())).toEqual([]);
      const code = filesIn(join(app, 'dist')).map(({ parentPath, name }) => join(parentPath, name));
      expect(code.filter((path) => readFileSync(path, 'utf8').includes(`${ROOT}/`))).toEqual([]);

      const imported = code
        .filter((path) => path.includes('dist/main/'))
        .flatMap(
          (path) =>
            readFileSync(path, 'utf8').match(
              /(?<=^import .*from ['"]|[^.\w]import\(['"])(@[\w-]+\/)?\w[\w:.-]*/gm,
            ) ?? [],
        );
      expect(imported).toEqual(expect.arrayContaining(['better-sqlite3', '@orpc/server']));
      const isPresent = (name: string) => isBuiltin(name) || existsSync(join(app, 'node_modules', name));
      expect(new Set(imported.filter((name) => !isPresent(name)))).toEqual(new Set(['electron']));
    });

    test('holds the binaries of this target alone, and no tools', () => {
      const modules = (...path: string[]) => readdirSync(join(app, 'node_modules', ...path));
      const variants = process.arch === 'x64' ? ['', '-cuda', '-cuda-ext', '-vulkan'] : [''];
      expect(modules('@node-llama-cpp')).toEqual(
        variants.map((variant) => `linux-${process.arch}${variant}`),
      );
      expect(modules('better-sqlite3', 'prebuilds')).toEqual([`linux-${process.arch}.node`]);
      expect(modules('node-llama-cpp', 'llama')).not.toContain('gitRelease.bundle');
      expect(modules('node')).not.toContain('node_modules');
      expect(modules().filter((name) => /^(typescript|vite|react|electron)$/.test(name))).toEqual([]);
    });

    test('has its fuses off, but for the two that it leaves alone', () => {
      // In order: run as Node, cookie encryption, NODE_OPTIONS, --inspect, two for an asar, a snapshot, file: privileges.
      expect(readFileSync(join(folder, 'gesso-desktop'), 'latin1').slice(-9)).toBe('000000101');
    });

    test('gives notice of every package in it, of Node, and of what the page bundles', () => {
      const notices = readFileSync(join(app, 'dist', 'THIRD-PARTY-NOTICES.txt'), 'utf8');
      const manifests = filesIn(join(app, 'node_modules'))
        .filter(
          ({ name, parentPath }) =>
            name === 'package.json' && /node_modules\/(@[^/]+\/)?[^/]+$/.test(parentPath),
        )
        .map(({ parentPath, name }) => JSON.parse(readFileSync(join(parentPath, name), 'utf8')));
      expect(manifests.length).toBeGreaterThan(50);
      expect(manifests.filter(({ name, version }) => !notices.includes(`\n${name} ${version}`))).toEqual([]);
      for (const words of [
        'Copyright Node.js contributors',
        'The ggml authors',
        'Sean Barrett',
        'SIL OPEN FONT LICENSE',
        '\nreact-dom ',
      ]) {
        expect(notices).toContain(words);
      }
    });

    test('goes into a deb with the command, an icon, and a menu entry that keeps the sandbox', () => {
      expect(readFileSync(join(scratch, 'fpm.orders'), 'utf8').split('\n')).toEqual(
        expect.arrayContaining([
          `${folder}/=/opt/Gesso`,
          'resources/package/deb/gesso=/usr/bin/gesso',
          'Exec=/opt/Gesso/gesso-desktop %U',
          expect.stringMatching(/icon.png=.*512x512.apps.gesso-desktop.png$/),
          expect.stringMatching(/applications.app.gesso.Gesso.desktop$/),
        ]),
      );
    });

    test('cannot be made for another processor', async () => {
      await expect(pack('--linux', 'dir', '--armv7l')).rejects.toMatchObject({
        stdout: expect.stringContaining('cannot be packed here'),
      });
    });
  },
);
