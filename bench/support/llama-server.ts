import { globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mapParallel } from '../../scripts/support/parallel.ts';
import { buildPeerProgram, type PeerProgram } from './peer-source.ts';

const SERVER = 'tools/server/*.cpp';
/** Images and sound. The server links them, and a text request never runs them. */
const MEDIA = [
  'tools/mtmd/{clip,mtmd,mtmd-audio,mtmd-image,mtmd-helper,mtmd-helper-gen}.cpp',
  'encoders.cpp',
  'vendor/hash/**/*.{c,cpp}',
];

const C_SOURCE = /(xxhash|sha256)\.c$/;

/** The server's web page with no assets, from the templates that CMake would fill in. Returns its source file. */
function writeEmptyPage(clone: string): string {
  const values: Record<string, string> = { '@N_ASSETS@': '0', '@USE_GZIP@': 'false' };
  for (const name of ['ui.h', 'ui.cpp']) {
    const template = readFileSync(join(clone, 'tools/ui', `${name}.in`), 'utf8');
    const filled = template.replaceAll(/@\w+@|^#cmakedefine.*/gm, (blank) => values[blank] ?? '');
    writeFileSync(join(clone, name), filled);
  }
  return join(clone, 'ui.cpp');
}

const llamaServer = (name: string, mediaOptimisation: string): PeerProgram => ({
  name,
  folders: ['tools/server', 'tools/mtmd', 'tools/ui', 'src'],
  async prepare(clone, compile) {
    const emptyPage = writeEmptyPage(clone);

    const find = (pattern: string | string[]): string[] => globSync(pattern, { cwd: clone });
    // As one unit, the encoders compile in a fraction of the time.
    const encoders = find('tools/mtmd/models/*.cpp').map((source) => `#include "${source}"\n`);
    writeFileSync(join(clone, 'encoders.cpp'), encoders.join(''));
    const units = [
      ...find(MEDIA).map((source) => ({
        source,
        flags: [
          mediaOptimisation,
          `-I${join(clone, 'vendor/hash')}`,
          ...(C_SOURCE.test(source) ? ['-x', 'c'] : []),
        ],
      })),
      ...find(SERVER).map((source) => ({ source, flags: ['-O2'] })),
    ];
    const objects = await mapParallel(units, async ({ source, flags }) => {
      const path = join(clone, source);
      await compile([...flags, '-c', path, '-o', `${path}.o`]);
      return `${path}.o`;
    });
    return [emptyPage, ...objects];
  },
});

/** The first build takes several minutes. */
export function buildLlamaServer(libraryFolder: string): Promise<string> {
  return buildPeerProgram(llamaServer('llama-server', '-O0'), libraryFolder);
}

/** The same with its code for images optimised, as in a release. That takes longer still to build. */
export function buildSeeingLlamaServer(libraryFolder: string): Promise<string> {
  return buildPeerProgram(llamaServer('llama-server-images', '-O3'), libraryFolder);
}
