import type { Command } from '../support/command.ts';

export type Architecture = 'x64' | 'arm64';
export type Product = 'addon' | 'executable';

/** How to call one compiler for one target. */
export interface Toolchain {
  platform: NodeJS.Platform;
  architecture: Architecture;
  /**
   * The command that compiles `source`. It also lists the files it read, at `dependencies`. A source
   * that includes code which is not ours names the `foreign` folders, and is optimised less.
   */
  compile: (source: string, object: string, dependencies: string, foreign?: string[]) => Command;
  /** A header that `compile` turns into `output` like any source, and then uses for the rest. */
  prefix?: { source: string; output: string };
  parseDependencies: (text: string) => string[];
  /** The commands that link `objects`, in order. They may leave files beside `output`. */
  link: (product: Product, objects: string[], output: string) => Command[];
}

export const DEFINES = [
  'NAPI_CPP_EXCEPTIONS',
  'NODE_ADDON_API_CPP_EXCEPTIONS_ALL',
  'NODE_API_NO_EXTERNAL_BUFFERS_ALLOWED',
  // Without it, a worker thread that is ended inside a call to the addon aborts the whole process.
  'NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS',
];

/** From the narrowest to the widest. */
export const INSTRUCTION_SETS = ['neon', 'dotprod', 'avx2', 'avx512', 'vnni'] as const;
export type InstructionSet = (typeof INSTRUCTION_SETS)[number];

const ARCHITECTURES: Record<InstructionSet, Architecture> = {
  neon: 'arm64',
  dotprod: 'arm64',
  avx2: 'x64',
  avx512: 'x64',
  vnni: 'x64',
};

/** Only a file named for an instruction set is compiled with it, so the rest runs on any processor. */
export function instructionSetOf(source: string): InstructionSet | undefined {
  return INSTRUCTION_SETS.find((name) => source.endsWith(`_${name}.cpp`));
}

export function suits(source: string, architecture: Architecture): boolean {
  const instructionSet = instructionSetOf(source);
  return instructionSet === undefined || ARCHITECTURES[instructionSet] === architecture;
}
