import { mkdirSync, readFileSync, realpathSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { ADDON_PATH, PROJECTOR_ADDON_PATH, ROOT } from '../../main/support/installation.ts';
import { run } from '../support/command.ts';
import type { Command } from '../support/command.ts';
import { projectFiles } from '../support/files.ts';
import { update } from '../support/incremental.ts';
import { mapParallel } from '../support/parallel.ts';
import { say } from '../support/script.ts';
import { extractLlamaHeaders } from './headers.ts';
import { digestOf, extractMtmd, includesMtmd, MTMD_FOLDERS } from './mtmd.ts';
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

/** libmtmd takes a minute, so its objects outlive build/, and checkouts that link to one cache share them. */
async function compileWithMtmd(toolchain: Toolchain, source: string, extension: string): Promise<string> {
  const digest = digestOf(source, recipeOf(toolchain.compile(source, '', '', MTMD_FOLDERS)));
  const cache = join(ROOT, '.cache', 'mtmd');
  mkdirSync(cache, { recursive: true });
  const object = join(realpathSync(cache), `${basename(source)}-${digest}${extension}`);
  await update({
    output: object,
    recipe: digest,
    make: async (draft) => {
      say(`Compiling ${relative(ROOT, source)}`);
      await runAndShowWarnings(toolchain.compile(source, draft, `${draft}.d`, MTMD_FOLDERS));
      return [];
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
  if (sources.some(includesMtmd)) await extractMtmd();
  if (toolchain.prefix) await compile(toolchain, toolchain.prefix.source, toolchain.prefix.output);
  const extension = toolchain.platform === 'win32' ? '.obj' : '.o';
  const objects = await mapParallel(inLinkOrder(sources), (source) =>
    includesMtmd(source)
      ? compileWithMtmd(toolchain, source, extension)
      : compile(
          toolchain,
          source,
          join(ROOT, 'build', variant, 'objects', relative(ROOT, source) + extension),
        ),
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

const MAIN_SOURCES = ['native/!(binding|projector)/**/*.cpp', 'native/binding/!(projector_addon).cpp'];
const PROJECTOR_SOURCES = [
  'native/projector/*.cpp',
  'native/binding/projector_addon.cpp',
  'native/llama/errors.cpp',
];

function buildAppAddon(sources: string[], hostPath: string, variant: Variant): Promise<string> {
  const output = variant === 'host' ? hostPath : join(ROOT, 'build', variant, basename(hostPath));
  return build({ sources, variant, product: 'addon' }, output);
}

/** Brings the app's two addons up to date, and returns their paths. */
export async function buildAddons(variant: Variant = 'host'): Promise<string[]> {
  // The main one comes last, since a first run takes it as the sign that both suit the machine.
  return [
    await buildAppAddon(PROJECTOR_SOURCES, PROJECTOR_ADDON_PATH, variant),
    await buildAppAddon(MAIN_SOURCES, ADDON_PATH, variant),
  ];
}
