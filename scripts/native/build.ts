import { readFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { ADDON_PATH, ROOT } from '../../main/support/installation.ts';
import { run } from '../support/command.ts';
import type { Command } from '../support/command.ts';
import { projectFiles } from '../support/files.ts';
import { update } from '../support/incremental.ts';
import { mapParallel } from '../support/parallel.ts';
import { say } from '../support/script.ts';
import { extractLlamaHeaders } from './headers.ts';
import { INSTRUCTION_SETS, instructionSetOf, suits } from './toolchain.ts';
import type { Product, Toolchain } from './toolchain.ts';
import { toolchainFor } from './variants.ts';
import type { Variant } from './variants.ts';

export interface NativeBuild {
  /** The output's name, without an extension. */
  name: string;
  /** Paths or glob patterns, from the project's root. Files for another processor are left out. */
  sources: string[];
  variant?: Variant;
  product?: Product;
}

function recipeOf({ program, args }: Command): string[] {
  return [program, ...args];
}

async function runAndShowWarnings(command: Command): Promise<void> {
  const output = await run(command);
  if (/warning/i.test(output)) say(output.trimEnd());
}

async function compile(toolchain: Toolchain, source: string, object: string): Promise<string> {
  await update({
    output: object,
    recipe: recipeOf(toolchain.compile(source, '', '')),
    make: async (draft) => {
      say(`Compiling ${relative(ROOT, source)}`);
      const dependencies = `${draft}.d`;
      await runAndShowWarnings(toolchain.compile(source, draft, dependencies));
      return toolchain
        .parseDependencies(readFileSync(dependencies, 'utf8'))
        .map((path) => resolve(ROOT, path));
    },
  });
  return object;
}

/**
 * Where several objects define the same inline function, the linker keeps the first. Portable objects
 * therefore come first, and narrower vectors before wider, so that no shared copy needs a newer processor.
 */
function inLinkOrder(sources: string[]): string[] {
  const rank = (source: string): number =>
    INSTRUCTION_SETS.findIndex((name) => name === instructionSetOf(source));
  return sources.toSorted((first, second) => rank(first) - rank(second));
}

async function build(
  { sources: patterns, variant, product }: Required<Omit<NativeBuild, 'name'>>,
  output: string,
): Promise<string> {
  const unmatched = patterns.find((pattern) => projectFiles(pattern).length === 0);
  if (unmatched !== undefined) throw new Error(`No source file matches ${unmatched}.`);
  const toolchain = await toolchainFor(variant);
  await extractLlamaHeaders();

  const sources = projectFiles(...patterns).filter((source) => suits(source, toolchain.architecture));
  if (toolchain.prefix) await compile(toolchain, toolchain.prefix.source, toolchain.prefix.output);
  const extension = toolchain.platform === 'win32' ? '.obj' : '.o';
  const objects = await mapParallel(inLinkOrder(sources), (source) =>
    compile(toolchain, source, join(ROOT, 'build', variant, 'objects', relative(ROOT, source) + extension)),
  );
  await update({
    output,
    recipe: toolchain.link(product, objects, '').map(recipeOf),
    make: async (draft) => {
      for (const command of toolchain.link(product, objects, draft)) await runAndShowWarnings(command);
      return objects;
    },
  });
  return output;
}

/** Brings a test or benchmark program up to date, and returns its path. A variant's objects are shared. */
export function buildNative(options: NativeBuild): Promise<string> {
  const { name, sources, variant = 'host', product = 'executable' } = options;
  const extension = product === 'addon' ? '.node' : process.platform === 'win32' ? '.exe' : '';
  return build({ sources, variant, product }, join(ROOT, 'build', variant, name + extension));
}

/** Brings the app's addon up to date, and returns its path. */
export function buildAddon(variant: Variant = 'host'): Promise<string> {
  const output = variant === 'host' ? ADDON_PATH : join(ROOT, 'build', variant, 'gesso.node');
  return build({ sources: ['native/**/*.cpp'], variant, product: 'addon' }, output);
}
