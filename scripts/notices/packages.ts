import { globSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { ROOT } from '../../main/support/installation.ts';

/** One piece of others' work. */
export interface Notice {
  title: string;
  text: string;
}

interface Manifest {
  name: string;
  version: string;
  license?: string;
  author?: string | { name: string };
}

const LICENCE_FILE = /^(licen[cs]e|copying|notice)/i;
const SHARP_BINARIES = /^@img\/sharp-(libvips|win32)-/;

/** Where packages keep the licences of the code and the data that they have bundled. */
const BUNDLED_LICENCES = ['{,dist/}licenses/*', '{cmaps,wasm,libheif-wasm}/LICENSE*'];

/** What the packages that hold others' compiled code leave unsaid. */
const REMARKS: [name: RegExp, remark: string][] = [
  [
    SHARP_BINARIES,
    'It holds libvips and the libraries above as shared libraries, which you may replace. Their source is at ' +
      'https://github.com/lovell/sharp-libvips. The LGPL and the GPL are given in full for libheif-js.',
  ],
  [
    /^libheif-js$/,
    'It holds libheif and libde265 as WebAssembly, in files of their own, which you may replace. Their source is at ' +
      'https://github.com/strukturag/libheif and https://github.com/strukturag/libde265.',
  ],
  [
    /^@napi-rs\/canvas-/,
    'It holds Skia (BSD-3-Clause, Copyright (c) 2011 Google Inc.) and the libraries that its sbom.cdx.json lists. ' +
      "Skia's terms are given in full in LICENSES.chromium.html.",
  ],
];

/** The folder of every package below `root`, nested ones included. */
export function packagesIn(root: string): string[] {
  return globSync('node_modules/{*,@*/*}/package.json', { cwd: root })
    .map((manifest) => join(root, dirname(manifest)))
    .flatMap((folder) => [folder, ...packagesIn(folder)]);
}

/** Its own, then those that it keeps for the code and the data that it has bundled. */
function licenceFiles(folder: string, packageName: string): string[] {
  const own = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LICENCE_FILE.test(entry.name))
    .map(({ name }) => name);
  // sharp's binaries list their libraries' terms in the README, which electron-builder does not copy.
  const readme = SHARP_BINARIES.test(packageName)
    ? [join(ROOT, 'node_modules', packageName, 'README.md')]
    : [];
  return [...own, ...readme, ...globSync(BUNDLED_LICENCES, { cwd: folder }).sort()];
}

/** Throws for a package that states no terms, since it may not be ours to ship. */
export function packageNotice(folder: string): Notice {
  const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as Manifest;
  const { name, version, license, author } = manifest;
  const title = `${name} ${version}${license === undefined ? '' : ` (${license})`}`;
  const texts = licenceFiles(folder, name).map((path) => readFileSync(resolve(folder, path), 'utf8').trim());
  if (texts.length === 0 && license === undefined)
    throw new Error(`${title} states no licence, so it cannot be shipped.`);
  const by = (typeof author === 'object' ? author.name : author) ?? 'its authors';
  if (texts.length === 0)
    texts.push(`By ${by}, under the ${license} licence. Its package holds no licence file.`);
  const remarks = REMARKS.flatMap(([pattern, remark]) => (pattern.test(name) ? remark : []));
  return { title, text: [...texts, ...remarks].join('\n\n') };
}
