import { join } from 'node:path';
import { ROOT } from '../../main/support/installation.ts';
import { compilerCommand } from '../bootstrap/compiler.js';
import { mingwForWindows, zigForMacos } from './cross.ts';
import { gnuToolchain } from './gnu.ts';
import { msvcToolchain } from './msvc.ts';
import type { Architecture, Toolchain } from './toolchain.ts';

/**
 * `host` is this machine; `asan` (address and undefined behaviour) and `tsan` (threads) add sanitizers to it.
 * The rest are cross-compiled: `aarch64` is Linux for qemu-user, `windows` runs under Wine, and `macos` is only linked.
 */
export type Variant = 'host' | 'asan' | 'tsan' | 'aarch64' | 'macos' | 'windows';

const DEBUGGABLE = ['-O1', '-g1', '-fno-omit-frame-pointer'];

function hostArchitecture(): Architecture {
  if (process.arch === 'x64' || process.arch === 'arm64') return process.arch;
  throw new Error(`Gesso runs on x64 and arm64 processors, and this Node is built for ${process.arch}.`);
}

function hostCompiler(flags: string[], prefixFolder: string): Toolchain {
  const { platform } = process;
  if (platform === 'win32') throw new Error('The sanitizer builds need Linux or macOS.');
  const architecture = hostArchitecture();
  // The addon must match Node, which under Rosetta is not what the compiler picks by itself.
  const apple = ['-arch', architecture === 'x64' ? 'x86_64' : 'arm64', '-mmacosx-version-min=13.5'];
  return gnuToolchain({
    platform,
    architecture,
    compiler: compilerCommand(process.env),
    flags: platform === 'darwin' ? [...apple, ...flags] : flags,
    ...(platform === 'linux' && { prefixFolder }),
  });
}

export async function toolchainFor(variant: Variant): Promise<Toolchain> {
  const prefixFolder = join(ROOT, 'build', variant, 'prefix');
  switch (variant) {
    case 'host':
      return process.platform === 'win32'
        ? await msvcToolchain(hostArchitecture())
        : hostCompiler([], prefixFolder);
    case 'asan':
      return hostCompiler(
        [...DEBUGGABLE, '-fsanitize=address,undefined', '-fno-sanitize-recover=all'],
        prefixFolder,
      );
    case 'tsan':
      return hostCompiler([...DEBUGGABLE, '-fsanitize=thread'], prefixFolder);
    case 'aarch64':
      return gnuToolchain({
        platform: 'linux',
        architecture: 'arm64',
        compiler: ['aarch64-linux-gnu-g++'],
        // Silences notes about an argument-passing change in GCC 10.
        flags: ['-Wno-psabi'],
        executableFlags: ['-static'],
        prefixFolder,
      });
    case 'macos':
      return zigForMacos();
    case 'windows':
      return mingwForWindows(prefixFolder);
  }
}
