import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { Llama, LlamaOptions } from 'node-llama-cpp';
import { z } from 'zod';
import { ROOT } from '../../../support/installation.ts';
import { VISUAL_CPP_CURE } from '../../protocol/diagnosis.ts';
import { loadAddon } from '../addon/addon.ts';
import type { Findings } from './findings.ts';
import { importNodeLlamaCpp } from './node-llama-cpp.ts';

/** libllama, libggml and libggml-base, whatever the back end, version and platform add to their names. */
const LIBRARY_NAME = /^(lib)?(llama|ggml|ggml-base)(\.[\w.]+)?\.(so|dylib|dll)$/;
const REQUIRE_CHANNEL = 'tracing:module.require:start';

const CPU_BUILD = "llama.cpp's CPU build";
/** The folder is relative, since an AppImage is mounted in another place at each start. */
const cpuBuildSchema = z.object({
  folder: z.string(),
  cpuMathCores: z.number(),
  llamaCppRelease: z.object({ repo: z.string(), release: z.string() }),
});

/** A prebuilt llama.cpp that our addon is bound to. */
export interface Build {
  llama: Pick<Llama, 'cpuMathCores' | 'llamaCppRelease' | 'vramPaddingSize'>;
  folder: string;
  /** node-llama-cpp's own handle on the build, which its dry runs need. */
  handle: () => Promise<Llama>;
}

/** Has node-llama-cpp choose and open a build. If it is the CPU's, `findings` learn where it is. */
export async function openBuild(
  gpu: LlamaOptions['gpu'],
  findings?: Findings,
): Promise<Build & { llama: Llama }> {
  const { llama, folder } = await locateBuild(gpu);
  loadAddon().openLlama(librariesIn(folder));
  if (gpu === false) {
    const { cpuMathCores, llamaCppRelease } = llama;
    findings?.set(CPU_BUILD, { folder: relative(ROOT, folder), cpuMathCores, llamaCppRelease });
  }
  return { llama, folder, handle: () => Promise.resolve(llama) };
}

/** Opens the CPU's build without node-llama-cpp, if an earlier process has found it. */
export function reopenCpuBuild(findings: Findings): Build | undefined {
  const found = findings.get(CPU_BUILD, cpuBuildSchema);
  if (!found) return undefined;
  const folder = join(ROOT, found.folder);
  if (!existsSync(folder)) return undefined;
  const libraries = librariesIn(folder);
  loadAddon().loadBackends(libraries, folder);
  loadAddon().openLlama(libraries);
  let opening: Promise<Llama> | undefined;
  return {
    llama: { ...found, vramPaddingSize: 0 },
    folder,
    handle: () => (opening ??= openBuild(false).then(({ llama }) => llama)),
  };
}

function librariesIn(folder: string): string[] {
  return readdirSync(folder)
    .filter((name) => LIBRARY_NAME.test(name))
    .map((name) => join(folder, name));
}

async function findBuild(gpu: LlamaOptions['gpu']): Promise<Llama> {
  const { getLlama, LlamaLogLevel, NoBinaryFoundError } = await importNodeLlamaCpp();
  try {
    return await getLlama({ gpu, build: 'never', progressLogs: false, logLevel: LlamaLogLevel.error });
  } catch (error) {
    if (!(error instanceof NoBinaryFoundError)) throw error;
    const system = `${process.platform} on ${process.arch}`;
    const which = gpu === 'cuda' || gpu === 'vulkan' ? `${gpu} build` : 'build';
    const cure = process.platform === 'win32' ? `. ${VISUAL_CPP_CURE}` : '';
    throw new Error(`no installed ${which} of llama.cpp runs on this system (${system})${cure}`, {
      cause: error,
    });
  }
}

/**
 * No public API of node-llama-cpp names the chosen build's folder, but the last addon to be required lies there.
 * `process.report` lists addons too, but a report walks all threads' stacks at once, which can crash on Windows.
 */
async function locateBuild(gpu: LlamaOptions['gpu']): Promise<{ llama: Llama; folder: string }> {
  const required: string[] = [];
  const record = (message: unknown): void => void required.push((message as { id: string }).id);
  subscribe(REQUIRE_CHANNEL, record);
  const llama = await findBuild(gpu).finally(() => unsubscribe(REQUIRE_CHANNEL, record));
  const addon = required.findLast((path) => basename(path) === 'llama-addon.node');
  if (!addon) throw new Error("llama.cpp's folder could not be found. Reinstall Gesso");
  return { llama, folder: dirname(addon) };
}
