import { isBuiltin } from 'node:module';
import { posix } from 'node:path';

/** What talks to the user, and the transport that front ends share. The rest of main/ is services. */
const FRONT_ENDS = [
  'main/frontends/desktop',
  'main/frontends/web',
  'main/frontends/cli',
  'main/frontends/api',
  'main/frontends/rpc',
  'main/page',
];

/** The folders of ours that each layer may import. Tests, benchmarks and scripts may import anything. */
const REACH: Record<string, string[]> = {
  contract: ['contract'],
  renderer: ['renderer', 'contract'],
  preload: ['preload', 'contract'],
  main: ['main', 'contract', 'resources'],
};

/** Packages that only some folders may import. */
const CONFINED: Record<string, string[]> = {
  electron: ['main/frontends/desktop', 'preload', 'tests'],
  'node-llama-cpp': ['main/engine/process', 'tests', 'bench'],
};

const RUNS_IN_PAGE = ['contract', 'renderer', 'preload'];

function within(path: string, folders: string[]): boolean {
  return folders.some((folder) => path.startsWith(`${folder}/`));
}

/** Why `file`, a path from the project's root, may not import `specifier`; null if it may. */
export function importViolation(file: string, specifier: string): string | null {
  if (specifier.startsWith('.')) {
    const target = posix.join(posix.dirname(file), specifier);
    const [layer = ''] = file.split('/');
    const reach = REACH[layer];
    if (reach && !within(target, reach)) return `${layer}/ may import only from ${reach.join(', ')}.`;
    if (layer === 'main' && !within(file, FRONT_ENDS) && within(target, FRONT_ENDS)) {
      return 'Services know nothing of front ends.';
    }
    return null;
  }
  if (isBuiltin(specifier) && within(file, RUNS_IN_PAGE)) return 'Code that runs in the page has no Node.';
  const [name = ''] = specifier.split('/');
  const folders = CONFINED[name];
  return folders && !within(file, folders) ? `Only ${folders.join(', ')} may import ${name}.` : null;
}

/** Why the C++ file `file` may not include `header`; null if it may. */
export function includeViolation(file: string, header: string): string | null {
  if (!within(file, ['native'])) return null;
  if (header.includes('..')) return 'Name a header by its path from native/.';
  const isNode = /^(napi|node_api|js_native_api|node\.h)/.test(header) || within(header, ['binding']);
  if (isNode && !within(file, ['native/binding'])) return 'Only native/binding knows Node.';
  const isLlama = /^(llama|ggml|gguf)/.test(header) || within(header, ['llama', 'models']);
  if (isLlama && within(file, ['native/sampler'])) return 'The sampler knows nothing of llama.cpp.';
  return null;
}
