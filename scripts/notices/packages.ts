import { globSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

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

/** The folder of every package below `root`, nested ones included. */
export function packagesIn(root: string): string[] {
  return globSync('node_modules/{*,@*/*}/package.json', { cwd: root })
    .map((manifest) => join(root, dirname(manifest)))
    .flatMap((folder) => [folder, ...packagesIn(folder)]);
}

/** Its own, then those that it keeps for the code and the data that it has bundled. */
function licenceFiles(folder: string): string[] {
  const own = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LICENCE_FILE.test(entry.name))
    .map(({ name }) => name);
  return [...own, ...globSync(['{,dist/}licenses/*', 'cmaps/LICENSE'], { cwd: folder }).sort()];
}

/** Throws for a package that states no terms, since it may not be ours to ship. */
export function packageNotice(folder: string): Notice {
  const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as Manifest;
  const { name, version, license, author } = manifest;
  const title = `${name} ${version}${license === undefined ? '' : ` (${license})`}`;
  const texts = licenceFiles(folder).map((path) => readFileSync(join(folder, path), 'utf8').trim());
  if (texts.length > 0) return { title, text: texts.join('\n\n') };
  if (license === undefined) throw new Error(`${title} states no licence, so it cannot be shipped.`);
  const by = (typeof author === 'object' ? author.name : author) ?? 'its authors';
  return { title, text: `By ${by}, under the ${license} licence. Its package holds no licence file.` };
}
