import { join } from 'node:path';
import { OWN_HEADERS, SYSTEM_HEADERS } from './headers.ts';
import { DEFINES, instructionSetOf } from './toolchain.ts';
import type { Architecture, InstructionSet, Toolchain } from './toolchain.ts';

// AVX2 implies POPCNT to every compiler but zig.
const AVX2 = ['-mavx2', '-mfma', '-mf16c', '-mpopcnt'];
const AVX512 = [...AVX2, '-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl'];

const INSTRUCTION_FLAGS: Record<InstructionSet, string[]> = {
  avx2: AVX2,
  avx512: AVX512,
  vnni: [...AVX512, '-mavx512vnni'],
  neon: [],
  dotprod: ['-march=armv8.2-a+dotprod'],
};

/** The flags that decide what a source file means. clang-tidy reads it with the same ones. */
export function languageFlags(source: string, platform: NodeJS.Platform): string[] {
  const instructionSet = instructionSetOf(source);
  // Every Apple processor has the dot product, and zig spells the flag for it differently.
  const isBaseline = platform === 'darwin' && instructionSet === 'dotprod';
  return [
    '-std=c++20',
    '-Wall',
    '-Wextra',
    ...DEFINES.map((name) => `-D${name}`),
    `-I${OWN_HEADERS}`,
    ...SYSTEM_HEADERS.flatMap((folder) => ['-isystem', folder]),
    ...(instructionSet && !isBaseline ? INSTRUCTION_FLAGS[instructionSet] : []),
  ];
}

/** The prerequisites of the one rule in a Make dependency file. */
export function parseMakeRule(text: string): string[] {
  const words = text.replaceAll(/\\\r?\n/g, ' ').match(/(?:\\ |\S)+/g) ?? [];
  return words
    .slice(words.findIndex((word) => word.endsWith(':')) + 1)
    .map((word) => word.replaceAll(/\\([ #])/g, '$1').replaceAll('$$', '$'));
}

export interface GnuOptions {
  platform: NodeJS.Platform;
  architecture: Architecture;
  /** The program and the arguments that come first, such as `ccache g++`. */
  compiler: [string, ...string[]];
  /** For compiling and for linking. */
  flags?: string[];
  /** For linking a program, and not the addon. */
  executableFlags?: string[];
  /** Where to keep prefix.h precompiled. GCC finds it there, and any other compiler reads the source. */
  prefixFolder?: string;
}

/** g++, clang++, Apple's clang and zig, which share their flags. */
export function gnuToolchain(options: GnuOptions): Toolchain {
  const { platform, architecture, flags = [], executableFlags = [], prefixFolder } = options;
  const [program, ...leading] = options.compiler;
  // On macOS the Node-API symbols must be left for the process to supply. Linux does so by default.
  const addonFlags = platform === 'darwin' ? ['-shared', '-undefined', 'dynamic_lookup'] : ['-shared'];
  const prefix = join(import.meta.dirname, 'prefix.h');
  const prefixFlags = (source: string): string[] => {
    if (source === prefix) return ['-x', 'c++-header'];
    // It is valid only under the flags that it was compiled with.
    if (prefixFolder === undefined || instructionSetOf(source)) return [];
    return [`-I${prefixFolder}`, `-I${import.meta.dirname}`, '-include', 'prefix.h'];
  };
  return {
    ...(prefixFolder !== undefined && {
      prefix: { source: prefix, output: join(prefixFolder, 'prefix.h.gch') },
    }),
    platform,
    architecture,
    compile: (source, object, dependencies, foreign) => ({
      program,
      args: [
        ...leading,
        ...languageFlags(source, platform),
        ...(foreign ? ['-O2', ...foreign.flatMap((folder) => ['-isystem', folder])] : ['-O3']),
        // A fused multiply-add rounds differently, and a seed must give the same token on every machine.
        '-ffp-contract=off',
        '-fvisibility=hidden',
        '-fvisibility-inlines-hidden',
        ...(platform === 'win32' ? ['-DNOMINMAX'] : ['-fPIC', '-pthread']),
        ...flags,
        ...(foreign ? [] : prefixFlags(source)),
        ...['-MD', '-MF', dependencies, '-c', source, '-o', object],
      ],
    }),
    parseDependencies: parseMakeRule,
    link: (product, objects, output) => [
      {
        program,
        args: [
          ...leading,
          ...flags,
          ...(product === 'addon' ? addonFlags : executableFlags),
          ...objects,
          ...(platform === 'linux' ? ['-pthread', '-ldl'] : []),
          ...['-o', output],
        ],
      },
    ],
  };
}
