// Who may import whom. dependency-cruiser holds the TypeScript to these rules, and cpp.ts the C++.
import { globSync } from 'node:fs';
import { posix } from 'node:path';
import { cruise, type IConfiguration, type IRegularForbiddenRuleType } from 'dependency-cruiser';
import { ROOT } from '../../main/support/installation.ts';

/**
 * The layers in each folder, top first. A layer imports only those after a later `>`, so no two folders can form a
 * cycle. `.` stands for the folder's own files. Where a folder is not listed, its own files are above its subfolders.
 */
const LAYERS: Record<string, string> = {
  bench: '. > app canvas gpu loops memory mtp parsers sampler stream threads > decode gemma serve > support',
  contract: 'markdown rpc > .',
  main: 'frontends > services > workspace > images models > engine settings > inference > gguf sampler store > activity > support',
  'main/engine': 'process supervisor > chat-template protocol',
  'main/engine/process': '. > runners > load > decode prepare text > hardware > jobs > formats > addon',
  'main/engine/process/decode': '. > batching denoising > rules speculation > kv-cache',
  'main/engine/process/decode/speculation': 'free models > .',
  'main/engine/process/formats': 'reply > tools > schema > grammar > .',
  'main/engine/process/hardware': 'gpu kernels threads > .',
  'main/engine/process/prepare': '. > canvas > prompt',
  'main/engine/process/text': 'canvas pictures > . > disk-cache',
  'main/frontends': 'cli > desktop > web > . rpc > api',
  'main/frontends/api': '. > anthropic ollama openai > core > http',
  'main/frontends/api/openai': 'responses > .',
  'main/images': 'decoder > .',
  'main/inference': 'remotes > .',
  'main/models': 'library > adapters disk hub > convert > .',
  'main/models/convert': '. > tokenizer > formats',
  'main/store': '. > recovery > tables > format > keys > sqlite',
  'main/workspace': '. attachments exchange traces > canvases > chats > works',
  native: 'binding > grammar models projector > llama > kernels sampler > platform',
  'native/llama': 'cpu > .',
  'native/models': '. diffusion_gemma masked_lm > cuda > ggml',
  'native/sampler': '. > gpu > cpu > reference > core',
  'native/sampler/gpu': 'cuda metal > . > generated kernels',
  renderer:
    '. > shell styles > api compare inspector palette trash welcome > chat > attachments canvas markdown presets tokens > models > settings > header hub > sidebar > downloads exchange > state > components connection',
  scripts: '. package > app kernels lint notices > native > bootstrap support',
};

const SOURCE_FOLDERS = ['bench', 'contract', 'main', 'preload', 'renderer', 'scripts'];

interface Rule extends IRegularForbiddenRuleType {
  from: { path?: string; pathNot?: string };
  to: IRegularForbiddenRuleType['to'] & { path?: string; pathNot?: string };
}

function forbid(name: string, comment: string, from: Rule['from'], to: Rule['to']): Rule {
  return { name, comment, severity: 'error', from, to };
}

/** Each folder that has subfolders, with its layers. */
function layersByFolder(): Record<string, string> {
  const folders = globSync(`{native,${SOURCE_FOLDERS.join()}}/*/**/`, { cwd: ROOT });
  const subfolders = Map.groupBy(
    folders.map((folder) => folder.replaceAll('\\', '/')),
    (folder) => posix.dirname(folder),
  );
  const unlisted = [...subfolders].map(([folder, paths]): [string, string] => [
    folder,
    `. > ${paths.map((path) => posix.basename(path)).join(' ')}`,
  ]);
  return { ...Object.fromEntries(unlisted), ...LAYERS };
}

function layerRules([folder, order]: [string, string]): Rule[] {
  const layers = order.split(' > ').map((layer) => layer.split(' '));
  const inside = (names: string[]): string =>
    `^${folder}/(${names.map((name) => (name === '.' ? '[^/]+$' : `${name}/`)).join('|')})`;
  return layers.flatMap((layer, depth) =>
    layer.map((name) =>
      forbid(
        `layers-of-${folder}`,
        `Imports in ${folder}/ point down: ${order}.`,
        { path: inside([name]) },
        { path: `^${folder}/`, pathNot: inside([name, ...layers.slice(depth + 1).flat()]) },
      ),
    ),
  );
}

/** `folder` may import nothing of ours but itself and `reach`. */
function confine(folder: string, reach: string): Rule {
  const ours = `^(${SOURCE_FOLDERS.join('|')}|tests)/`;
  const to = { path: ours, pathNot: `^(${folder}|${reach})/` };
  return forbid('reach', `${folder}/ may import only ${reach}/.`, { path: `^${folder}/` }, to);
}

/** Only `folders` may import the package. */
function reserve(name: string, folders: string[]): Rule {
  const from = { pathNot: `^(${folders.join('|')})/` };
  return forbid('packages', `Only ${folders.join(', ')} may import ${name}.`, from, {
    path: `(^|node_modules/)${name}(/|$)`,
  });
}

export const NESTING = Object.entries(layersByFolder()).flatMap(layerRules);

export const CONFIGURATION = {
  forbidden: [
    ...NESTING,
    forbid('file-cycles', 'No file imports itself by way of others.', {}, { circular: true }),
    { ...forbid('folder-cycles', 'Nor does any folder.', {}, { circular: true }), scope: 'folder' },
    ...['contract', 'main', 'preload', 'renderer'].map((folder) => confine(folder, 'contract')),
    forbid(
      'no-node',
      'Code that runs in the page has no Node.',
      { path: '^(contract|preload|renderer)/' },
      { dependencyTypes: ['core'] },
    ),
    reserve('electron', ['main/frontends/desktop', 'preload']),
    reserve('node-llama-cpp', ['main/engine/process', 'bench']),
  ],
  options: { tsPreCompilationDeps: true, doNotFollow: { path: '(^|/)node_modules/|^tests/' } },
} satisfies IConfiguration;

/** dependency-cruiser's report on the project in `baseDir`, if any import breaks a rule. */
export async function lintImports(baseDir = ROOT, folders = SOURCE_FOLDERS): Promise<string[]> {
  const { forbidden, options } = CONFIGURATION;
  const { output, exitCode } = await cruise(folders, {
    ...options,
    baseDir,
    validate: true,
    ruleSet: { forbidden },
    outputType: 'err-long',
  });
  return exitCode !== 0 && typeof output === 'string' ? [output] : [];
}
