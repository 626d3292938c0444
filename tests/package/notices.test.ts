import { globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { NOTICES_PATH, ROOT } from '../../main/support/installation.ts';
import { packageNotice, packagesIn } from '../../scripts/notices/packages.ts';
import { temporaryHome } from '../support/home.ts';

function writePackage(folder: string, fields = {}) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ name: 'a', version: '1.0.0', ...fields }));
  return folder;
}

test("the notices cover the page's code, workers, styles and fonts, and no tool that only built it", () => {
  const notices = readFileSync(NOTICES_PATH, 'utf8');
  const listed = (name: string) => notices.includes(`\n${name} `);
  const shipped = [
    'react',
    '@shikijs/langs',
    'tailwindcss',
    '@fontsource-variable/inter',
    'katex',
    'llama.cpp',
  ];
  expect(shipped.filter((name) => !listed(name))).toEqual([]);
  expect(['vitest', 'eslint', 'typescript'].filter(listed)).toEqual([]);
});

test('scoped and nested packages are found', () => {
  const root = temporaryHome();
  const folders = ['node_modules/@a/b', 'node_modules/@a/b/node_modules/c'].map((path) =>
    writePackage(join(root, path)),
  );
  writePackage(join(folders[0], 'dist'));
  expect(packagesIn(root)).toEqual(folders);
});

test('the licences of what a package has bundled are kept with its own', () => {
  expect(packageNotice(join(ROOT, 'node_modules', 'unpdf')).text).toMatch(/^MIT License[^]+Apache License/);
});

test('a package without a licence file is credited, and one without a licence stops the build', () => {
  const named = writePackage(temporaryHome(), { license: 'ISC', author: { name: 'The A authors' } });
  expect(packageNotice(named).text).toContain('By The A authors, under the ISC licence');
  expect(() => packageNotice(writePackage(temporaryHome()))).toThrow('a 1.0.0 states no licence');
});

test('the image decoders come with the terms of the LGPL, and say where their source is', () => {
  const heif = packageNotice(join(ROOT, 'node_modules', 'libheif-js')).text;
  expect(heif).toMatch(
    /GNU LESSER GENERAL PUBLIC LICENSE[^]+ GNU GENERAL PUBLIC LICENSE[^]+Their source is at/,
  );
  const [vips] = globSync('node_modules/@img/sharp-{libvips,win32}-*', { cwd: ROOT });
  expect(packageNotice(join(ROOT, vips)).text).toMatch(/libvips +\| LGPLv3[^]+Their source is at/);
});
