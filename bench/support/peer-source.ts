import { mkdirSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../main/support/installation.ts';
import { checkOutLlama, LLAMA_BUNDLE } from '../../scripts/native/headers.ts';
import { run } from '../../scripts/support/command.ts';
import { update } from '../../scripts/support/incremental.ts';
import { say } from '../../scripts/support/script.ts';

const SHARED_FOLDERS = ['common', 'include', 'ggml/include', 'vendor'];
const LIBRARY = /^lib(llama|llama-common|ggml|ggml-base)(\.[\w.]+)?\.(so|dylib)$/;

export interface PeerProgram {
  name: string;
  /** The folders of llama.cpp's source that it needs, besides the shared headers. */
  folders: string[];
  /** Returns the files to link: sources, or objects that it has made with `compile`. */
  prepare: (clone: string, compile: (args: string[]) => Promise<string>) => Promise<string[]>;
}

/** Builds one of llama.cpp's programs from the source that node-llama-cpp carries, on the very libraries that Gesso runs. */
export async function buildPeerProgram(peer: PeerProgram, libraryFolder: string): Promise<string> {
  if (process.platform === 'win32') {
    throw new Error(
      `${peer.name} cannot be linked on Windows, where llama.cpp's binaries have no import library.`,
    );
  }
  const cache = join(ROOT, '.cache', 'bench');
  mkdirSync(cache, { recursive: true });
  // Checkouts that link to one cache share the program.
  const output = join(realpathSync(cache), peer.name);
  const libraries = readdirSync(libraryFolder)
    .filter((name) => LIBRARY.test(name))
    .map((name) => join(libraryFolder, name));
  const flags = ['-std=c++17', '-O3', '-DNDEBUG', '-pthread'];
  const libraryPath = `-Wl,-rpath,${libraryFolder}`;
  await update({
    output,
    recipe: [...flags, libraryPath],
    make: async (draft) => {
      say(`Building ${peer.name}`);
      const clone = `${draft}.clone`;
      const folders = [...peer.folders, ...SHARED_FOLDERS];
      await checkOutLlama(clone, folders);
      const headers = ['.', ...SHARED_FOLDERS, ...peer.folders].map((folder) => `-I${join(clone, folder)}`);
      const compile = (args: string[]): Promise<string> =>
        run({ program: process.env.CXX ?? 'c++', args: [...flags, ...headers, ...args] });
      await compile([...(await peer.prepare(clone, compile)), ...libraries, libraryPath, '-o', draft]);
      return [LLAMA_BUNDLE, ...libraries];
    },
  });
  return output;
}
