import { readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { getLlama, LlamaLogLevel, NoBinaryFoundError, type Llama, type LlamaOptions } from 'node-llama-cpp';
import { VISUAL_CPP_CURE } from '../../protocol/diagnosis.ts';
import { loadAddon } from '../addon/addon.ts';

/** libllama, libggml and libggml-base, whatever the back end, version and platform add to their names. */
const LIBRARY_NAME = /^(lib)?(llama|ggml|ggml-base)(\.[\w.]+)?\.(so|dylib|dll)$/;

/** Opens a prebuilt llama.cpp, and binds our addon to it. */
export async function openBuild(gpu: LlamaOptions['gpu']): Promise<{ llama: Llama; folder: string }> {
  const llama = await findBuild(gpu);
  const folder = libraryFolder();
  const names = readdirSync(folder).filter((name) => LIBRARY_NAME.test(name));
  loadAddon().openLlama(names.map((name) => join(folder, name)));
  return { llama, folder };
}

async function findBuild(gpu: LlamaOptions['gpu']): Promise<Llama> {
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

/** No public API of node-llama-cpp names the build that it chose, but its addon lies in the same folder. */
function libraryFolder(): string {
  const { sharedObjects } = process.report.getReport() as { sharedObjects: string[] };
  const addon = sharedObjects.findLast((path) => basename(path) === 'llama-addon.node');
  if (!addon) throw new Error("llama.cpp's folder could not be found. Reinstall Gesso");
  return dirname(addon);
}
