// llama.cpp's libmtmd, which no prebuilt package has. The files of native/projector/ include its source.
import { createHash } from 'node:crypto';
import { globSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ROOT } from '../../main/support/installation.ts';
import { projectFiles } from '../support/files.ts';
import { update } from '../support/incremental.ts';
import { checkOutLlama, LLAMA_BUNDLE } from './headers.ts';

const SOURCE = join(ROOT, 'build', 'mtmd');
const PATHS = ['tools/mtmd', 'vendor/stb', 'src/llama-ext.h', 'src/llama-arch.h', 'include', 'ggml/include'];

/** For the compiler's search path. */
export const MTMD_FOLDERS = ['tools/mtmd', 'vendor/stb', 'include'].map((path) => join(SOURCE, path));

export function includesMtmd(source: string): boolean {
  return dirname(source) === join(ROOT, 'native', 'projector');
}

/** The functions that llama.cpp's and ggml's public headers declare, and that `callers` name. */
function importsOf(headers: string[], callers: string[]): string[] {
  const namesIn = (paths: string[], pattern: RegExp): Set<string> =>
    new Set(paths.flatMap((path) => readFileSync(path, 'utf8').match(pattern) ?? []));
  const declared = namesIn(headers, /(?<=\b(?:GGML|LLAMA)_API\b[^;(#]*)\b\w+(?=\s*\()/g);
  const called = namesIn(callers, /\b(?:ggml|gguf|llama)_\w+(?=\s*\()/g);
  // The addon defines that one itself.
  return [...called].filter((name) => declared.has(name) && name !== 'ggml_abort').sort();
}

/** Checks the source out, with the headers that native/projector/imports.h and graphs.cpp expect beside it. */
export async function extractMtmd(): Promise<void> {
  const own = projectFiles('native/projector/*.cpp');
  await update({
    output: SOURCE,
    recipe: PATHS,
    make: async (draft) => {
      await checkOutLlama(draft, PATHS);
      const files = (...patterns: string[]): string[] =>
        globSync(patterns, { cwd: draft })
          .sort()
          .map((path) => join(draft, path));
      const models = files('tools/mtmd/models/*.cpp');
      const names = importsOf(
        files('include/llama.h', 'ggml/include/{ggml,ggml-alloc,ggml-backend,gguf}.h'),
        [
          ...files(
            'tools/mtmd/{clip*,mtmd,mtmd-image,mtmd-audio,models/models}.{cpp,h}',
            'ggml/include/ggml-cpp.h',
          ),
          ...models,
          ...own,
        ],
      );
      const write = (name: string, lines: string[]): void =>
        writeFileSync(join(draft, 'tools', 'mtmd', name), `${lines.join('\n')}\n`);
      write('import-list.h', [`#define GESSO_IMPORTS(X) ${names.map((name) => `X(${name})`).join(' ')}`]);
      write(
        'import-macros.h',
        names.map((name) => `#define ${name}(...) gesso::projector::imports.${name}(__VA_ARGS__)`),
      );
      write(
        'all-models.h',
        models.map((path) => `#include "models/${basename(path)}"`),
      );
      return [LLAMA_BUNDLE, import.meta.filename, ...own];
    },
  });
}

/** Stands for all that an object of `source` is made from, wherever the project lies. */
export function digestOf(source: string, command: string[]): string {
  const hash = createHash('sha256').update(command.join(' ').replaceAll(ROOT, ''));
  const headers = projectFiles('native/projector/*.h', 'native/llama/{errors,projector_host}.h');
  for (const path of [source, ...headers, join(SOURCE, 'tools', 'mtmd', 'import-macros.h')])
    hash.update(readFileSync(path));
  return hash
    .update(String(statSync(LLAMA_BUNDLE).size))
    .digest('hex')
    .slice(0, 16);
}
