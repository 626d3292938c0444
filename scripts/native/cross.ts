import { pinnedTool } from '../support/tools.ts';
import { gnuToolchain } from './gnu.ts';
import { NODE_EXPORTS } from './headers.ts';
import type { Toolchain } from './toolchain.ts';

// These builds check the code and never ship, so they are not optimised.
const FLAGS = ['-Werror', '-O0', '-g0', '-fno-sanitize=undefined'];
const MINGW = 'x86_64-w64-mingw32';

export function zigForMacos(): Toolchain {
  const zig = (driver: string): Toolchain =>
    gnuToolchain({
      platform: 'darwin',
      architecture: 'arm64',
      compiler: [pinnedTool('python3'), '-m', 'ziglang', driver, '-target', 'aarch64-macos'],
      // With C++ modules on, Apple's <math.h> reads a part of <float.h>, and libc++ then hides the rest.
      flags: [...FLAGS, '-fno-cxx-modules'],
    });
  // `zig c++` would spend minutes building libc++, to link an addon whose missing symbols are allowed anyway.
  return { ...zig('c++'), link: zig('cc').link };
}

export function mingwForWindows(prefixFolder: string): Toolchain {
  const toolchain = gnuToolchain({
    platform: 'win32',
    architecture: 'x64',
    compiler: [`${MINGW}-g++-posix`],
    flags: [
      ...FLAGS,
      // GCC cannot align the stack on Windows for the wide vectors that it spills there.
      '-Wa,-muse-unaligned-vector-move',
      // Unoptimised, it keeps the unused helpers of ggml-impl.h, which call into a library that is not linked.
      '-Wl,--undefined=abort,--defsym=ggml_abort=abort',
    ],
    prefixFolder,
  });
  return {
    ...toolchain,
    link: (product, objects, output) => {
      const imports = `${output}.imports.lib`;
      return [
        { program: `${MINGW}-dlltool`, args: ['-d', NODE_EXPORTS, '-l', imports] },
        ...toolchain.link(product, [...objects, imports], output),
      ];
    },
  };
}
