import { copyFileSync, globSync, mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ROOT } from '../../main/support/installation.ts';
import { packageFolder } from '../bootstrap/paths.js';
import { run } from '../support/command.ts';
import { update } from '../support/incremental.ts';

const NODE_API = packageFolder(ROOT, 'node-api-headers');
export const LLAMA_BUNDLE = join(packageFolder(ROOT, 'node-llama-cpp'), 'llama', 'gitRelease.bundle');
const LLAMA_HEADERS = join(ROOT, 'build', 'llama-headers');

export const OWN_HEADERS = join(ROOT, 'native');

export const SYSTEM_HEADERS = [
  packageFolder(ROOT, 'node-addon-api'),
  join(NODE_API, 'include'),
  LLAMA_HEADERS,
];

/** Lists what node.exe exports. Windows links against an import library made from it. */
export const NODE_EXPORTS = join(NODE_API, 'def', 'node_api.def');

/** Puts some paths of the source that node-llama-cpp's binaries were built from into a new folder. */
export async function checkOutLlama(clone: string, paths: string[]): Promise<void> {
  // Inside a git hook these variables would point git at the project's own repository.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE)$/.test(name)),
  );
  await run({ program: 'git', args: ['clone', '--quiet', '--no-checkout', LLAMA_BUNDLE, clone], env });
  await run({ program: 'git', args: ['-C', clone, 'checkout', 'HEAD', '--', ...paths], env });
}

/** What ggml offers to those who write a back end. */
const BACK_END_HEADERS = ['ggml/src/ggml-impl.h', 'ggml/src/ggml-backend-impl.h'];

/** Takes llama.cpp's headers from its source. */
export async function extractLlamaHeaders(): Promise<void> {
  const folders = ['include', 'ggml/include', ...BACK_END_HEADERS];
  await update({
    output: LLAMA_HEADERS,
    recipe: folders,
    make: async (draft) => {
      const clone = `${draft}.clone`;
      await checkOutLlama(clone, folders);
      mkdirSync(draft);
      for (const header of globSync('**/*.h', { cwd: clone })) {
        copyFileSync(join(clone, header), join(draft, basename(header)));
      }
      return [LLAMA_BUNDLE];
    },
  });
}
