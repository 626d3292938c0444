import { existsSync, readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { messageOf } from '../../main/support/errors.ts';
import { ROOT } from '../../main/support/installation.ts';
import { languageFlags } from '../native/gnu.ts';
import { extractLlamaHeaders } from '../native/headers.ts';
import { extractMtmd, includesMtmd, MTMD_FOLDERS } from '../native/mtmd.ts';
import { suits } from '../native/toolchain.ts';
import { run } from '../support/command.ts';
import { mapParallel } from '../support/parallel.ts';
import { pinnedTool } from '../support/tools.ts';
import { NESTING } from './layers.ts';

/** Following every call into the standard library takes three times as long. */
const SHALLOW_ANALYSIS = ['-Xclang', '-analyzer-config', '-Xclang', 'mode=shallow'];

/** Headers from outside, and the folders of native/ that may include them. */
const RESERVED = [
  { header: /^(napi|node_api|js_native_api|node\.h)/, folders: ['binding'] },
  { header: /^(llama|ggml|gguf)[^/]*$/, folders: ['binding', 'llama', 'models', 'projector'] },
];

function includeViolation(file: string, header: string): string | undefined {
  if (!file.startsWith('native/')) return undefined;
  if (header.includes('..')) return 'Name a header by its path from native/.';
  const folders = RESERVED.find((reserved) => reserved.header.test(header))?.folders;
  if (folders && !folders.some((folder) => file.startsWith(`native/${folder}/`)))
    return `Only ${folders.join(', ')} may include it.`;
  const target = `native/${header}`;
  if (!existsSync(join(ROOT, target))) return undefined;
  return NESTING.find(
    ({ from, to }) =>
      file.match(from.path ?? '') && target.match(to.path ?? '') && !target.match(to.pathNot ?? ''),
  )?.comment;
}

/** The breaches of the layer rule in a C++ file, given its path from the project's root. */
export function includeFindings(file: string, text: string): string[] {
  return [...text.matchAll(/^\s*#\s*include\s*["<](.+?)[">]/gm)].flatMap(([, header = '']) => {
    const violation = includeViolation(file, header);
    return violation ? [`${file} includes ${header}. ${violation}`] : [];
  });
}

async function tidyFindings(source: string): Promise<string[]> {
  const otherProcessor = process.arch === 'arm64' ? 'x86_64' : 'aarch64';
  const isNative = suits(source, process.arch === 'arm64' ? 'arm64' : 'x64');
  const flags = [
    ...languageFlags(source, 'linux'),
    ...(includesMtmd(source) ? MTMD_FOLDERS.flatMap((folder) => ['-isystem', folder]) : []),
    ...(isNative ? [] : [`--target=${otherProcessor}-linux-gnu`]),
  ];
  try {
    await run({
      program: pinnedTool('clang-tidy'),
      args: ['--quiet', source, '--', ...flags, ...SHALLOW_ANALYSIS],
    });
    return [];
  } catch (error) {
    return [messageOf(error)];
  }
}

/** Headers are tidied through the sources that include them. */
export async function lintCpp(files: string[]): Promise<string[]> {
  await extractLlamaHeaders();
  await extractMtmd();
  const layers = files.flatMap((file) =>
    includeFindings(relative(ROOT, file).replaceAll(sep, '/'), readFileSync(file, 'utf8')),
  );
  const tidy = await mapParallel(
    files.filter((file) => file.endsWith('.cpp')),
    tidyFindings,
  );
  return [...layers, ...new Set(tidy.flat())];
}
