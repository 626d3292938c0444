import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { readPart } from './check.ts';
import type { GgufHeader } from './header.ts';
import { roleByHeader } from './model-files.ts';
import { partsOf } from './split.ts';

// What llama.cpp would refuse only after loading the weights, or abort on, or leave out without a word, is found here.

export const PEFT_FILES = { config: 'adapter_config.json', weights: 'adapter_model.safetensors' } as const;

/** Innermost first, as in GGUF: a matrix's columns, its rows, and how many experts have one. */
export type Shape = readonly number[];

/** What an adapter must fit. */
export interface Base {
  name: string;
  architecture: string;
  metadata: GgufHeader['metadata'];
  shapes: ReadonlyMap<string, Shape>;
}

/** The two matrices whose product is added to one weight of the base. */
export interface Pair {
  weight: string;
  a: Shape;
  b: Shape;
}

export interface GgufAdapter {
  path: string;
  bytes: number;
  architecture: string;
  pairs: Pair[];
}

export const EMBEDDINGS = 'token_embd.weight';
const OUTPUT = 'output.weight';

/** llama.cpp loads an adapter's change to these, and never applies it. */
const UNADAPTABLE = /^per_layer_(model_proj|token_embd)\.|^position_embd\.|conv(1d)?\.weight$/;

/** People choose a file in a PEFT folder as often as the folder itself. */
const FILE_OF_PEFT = /^adapter_(config\.json|model\.(safetensors|bin))$/;

/** The PEFT folder that `path` stands for, or null if it is to be read as a GGUF. */
export function peftFolderAt(path: string): string | null {
  if (!existsSync(path)) return null;
  if (statSync(path).isDirectory()) return path;
  return FILE_OF_PEFT.test(basename(path)) ? dirname(path) : null;
}

/** The files whose change is a change of the adapter at `path`. */
export function filesOfAdapter(path: string): string[] {
  const folder = peftFolderAt(path);
  return folder === null ? [path] : Object.values(PEFT_FILES).map((file) => join(folder, file));
}

export async function readBase(path: string): Promise<Base> {
  const [first, ...others] = partsOf(path);
  const parts = await Promise.all([readPart(first), ...others.map(readPart)]);
  const [{ metadata }] = parts;
  return {
    name: basename(first),
    architecture: String(metadata.get('general.architecture')),
    metadata,
    shapes: new Map(parts.flatMap(({ tensors }) => tensors.map(({ name, shape }) => [name, shape]))),
  };
}

/** Throws one line that names the cause, unless the file is a whole LoRA adapter that llama.cpp applies in full. */
export async function readAdapter(path: string): Promise<GgufAdapter> {
  const { metadata, arrayLengths, tensors, bytes } = await readPart(path);
  const refuse = (reason: string): never => {
    throw new Error(`${path} ${reason}`);
  };
  if (roleByHeader(metadata) !== 'adapter' || metadata.get('adapter.type') !== 'lora')
    refuse('is a GGUF, but not a LoRA adapter. Choose the adapter’s own file.');
  if (arrayLengths.get('adapter.alora.invocation_tokens'))
    refuse('is an activated LoRA, which applies only after certain tokens. Gesso cannot run those.');
  if (tensors.length === 0) refuse('holds no weights. Download it again.');

  const shapes = new Map(tensors.map(({ name, shape }) => [name, shape]));
  const weights = tensors.map(
    ({ name }) =>
      /^(.+)\.lora_[ab]$/.exec(name)?.[1] ??
      refuse(`replaces ${name} whole, which llama.cpp cannot apply. Merge the adapter into its model.`),
  );
  const half = (name: string): Shape => shapes.get(name) ?? refuse(`lacks ${name}. Convert it again.`);
  const pairs = [...new Set(weights)].map((weight) => ({
    weight,
    a: half(`${weight}.lora_a`),
    b: half(`${weight}.lora_b`),
  }));
  return { path, bytes, architecture: String(metadata.get('general.architecture')), pairs };
}

/** Throws unless the adapter, which the user knows by `path`, can be applied to `base`. */
export function checkFit({ path, architecture, pairs }: Omit<GgufAdapter, 'bytes'>, base: Base): void {
  const misfit =
    architecture === base.architecture
      ? pairs.map((pair) => misfitOf(pair, base)).find(Boolean)
      : `it is for the architecture ${architecture}, and the model is ${base.architecture}. ${OTHER_MODEL}`;
  if (misfit) throw new Error(`${path} does not fit ${base.name}: ${misfit}`);
}

const OTHER_MODEL = 'Use the model that the adapter was trained on.';
const MERGE = 'Merge the adapter into its model instead.';

function misfitOf({ weight, a, b }: Pair, { shapes }: Base): string | null {
  // With tied embeddings one tensor has both jobs, and llama.cpp aborts on an adapter's change to it.
  if ((weight === EMBEDDINGS || weight === OUTPUT) && !shapes.has(OUTPUT))
    return `it changes ${weight}, and the model ties its output to its embeddings. ${MERGE}`;
  const shape = shapes.get(weight);
  if (!shape) return `it changes ${weight}, which the model lacks. ${OTHER_MODEL}`;
  if (UNADAPTABLE.test(weight))
    return `it changes ${weight}, to which llama.cpp applies no adapter. ${MERGE}`;

  const [rank = 0] = b;
  const [columns = 1, rows = 1, experts = 1] = shape;
  // Embeddings are looked up by token, so their A has a row for each.
  const [fittingA, fittingB] =
    weight === EMBEDDINGS
      ? [
          [rank, rows, 1],
          [rank, columns, 1],
        ]
      : [
          [columns, rank, experts],
          [rank, rows, experts],
        ];
  if (rank > 0 && isShape(a, fittingA) && isShape(b, fittingB)) return null;
  const spell = (lengths: Shape): string => lengths.toReversed().join(' x ');
  return `${weight} is ${spell(shape)}, and the adapter has ${spell(b)} and ${spell(a)} for it. ${OTHER_MODEL}`;
}

/** A file may leave out trailing lengths of 1. */
function isShape(shape: Shape, wanted: Shape): boolean {
  return [0, 1, 2, 3].every((axis) => (shape[axis] ?? 1) === (wanted[axis] ?? 1));
}
