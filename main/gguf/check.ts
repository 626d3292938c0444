import { existsSync } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import type { Family } from '../../contract/canvas.ts';
import { DRAFTER_NAMES } from '../../contract/models.ts';
import { hasCode, messageOf } from '../support/errors.ts';
import { draftTraitsOf, misfitOf, type DraftTraits } from './drafters.ts';
import { checkExtents } from './extents.ts';
import { familyOf, poolingOf, writesTokens, type Pooling } from './family.ts';
import { HeaderError, readHeader, type GgufHeader } from './header.ts';
import { roleByHeader, type Role } from './model-files.ts';
import { obstacleTo } from './support.ts';
import { partEnding, partsOf } from './split.ts';

export interface GgufSummary {
  /** The file to load; for a split model, its first part, whichever part was asked about. */
  path: string;
  /** Of all parts together, as is `parameters`. */
  bytes: number;
  parameters: number;
  architecture: string;
  family: Family;
  /** How an embedding model makes one vector of a text's tokens. */
  pooling?: Pooling;
  /** What the file calls itself. */
  title: string | null;
  /** llama.cpp's number for the mix of tensor types. */
  fileType: number | null;
  trainedContextLength: number | null;
  /** Why it cannot run here although it is whole, as a clause. */
  obstacle: string | null;
  drafting: DraftTraits;
}

export interface Part extends GgufHeader {
  bytes: number;
}

/** Files that are mistaken for a GGUF, by how they begin. */
const LOOKALIKES: [RegExp, string][] = [
  [
    /^(\xef\xbb\xbf)?\s*<(!doctype|html|head|\?xml)/i,
    'is a web page, not a model: the download probably saved an error or sign-in page. Download it again.',
  ],
  [
    /^version https:\/\/git-lfs/,
    'is a Git LFS pointer, not the model itself. Run "git lfs pull" in its repository.',
  ],
  [/^.{4}\0{4}\{/s, 'is a safetensors file, not a GGUF. To import it, open the folder that holds it.'],
  [/^(lmgg|fmgg|tjgg)/, 'is in the old GGML format. Look for a GGUF of the same model.'],
];

const CHOOSE_MODEL = 'Choose the model that it came with.';

/** GGUFs that accompany a model, and cannot stand for one. */
const COMPANIONS: Partial<Record<Role, string>> = {
  projector: `a projector, which lets a model see images, not a model. ${CHOOSE_MODEL}`,
  adapter: 'a LoRA adapter, not a model. Attach it to its base model with --lora, or on that model’s page.',
  imatrix: `an importance matrix, used in quantising, not a model. ${CHOOSE_MODEL}`,
};

function checkMagic(start: string): void {
  if (start === '') throw new HeaderError('is empty. Download it again.');
  if ('GGUF'.startsWith(start.slice(0, 4))) return;
  const lookalike = LOOKALIKES.find(([pattern]) => pattern.test(start));
  throw new HeaderError(
    lookalike?.[1] ?? 'is not a GGUF file. Choose a model in that format, or download it again.',
  );
}

function describeFailure(error: unknown): string {
  if (error instanceof HeaderError) return error.message;
  if (hasCode(error, 'ENOENT') || hasCode(error, 'ENOTDIR')) return 'does not exist. Check the path.';
  if (hasCode(error, 'EACCES') || hasCode(error, 'EPERM')) return 'may not be read. Check its permissions.';
  return `could not be read: ${messageOf(error)}`;
}

export async function readPart(path: string): Promise<Part> {
  try {
    const status = await stat(path);
    if (status.isDirectory()) throw new HeaderError('is a folder. Choose a GGUF file in it.');
    if (!status.isFile()) throw new HeaderError('is not an ordinary file. Choose a GGUF file.');
    const file = await open(path);
    try {
      const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(256), position: 0 });
      checkMagic(buffer.toString('latin1', 0, bytesRead));
      const part = { ...(await readHeader(file, status.size)), bytes: status.size };
      checkExtents(part, part.bytes);
      return part;
    } finally {
      await file.close();
    }
  } catch (error) {
    throw new Error(`${path} ${describeFailure(error)}`, { cause: error });
  }
}

function numberIn({ metadata }: Part, key: string): number | null {
  const value = metadata.get(key);
  return typeof value === 'number' ? value : null;
}

function textIn({ metadata }: Part, key: string): string | null {
  const value = metadata.get(key);
  return typeof value === 'string' ? value : null;
}

/** llama.cpp finds the other parts by name alone, so the names must be as the splitter left them. */
async function readSplitParts(path: string, given: Part, count: number): Promise<Map<string, Part>> {
  const paths = partsOf(path);
  if (paths.length !== count) {
    const ending = partEnding(1, count);
    throw new Error(
      `${path} is one of ${count} parts, but has been renamed. Restore the parts' names: the first ends in ${ending}.`,
    );
  }
  const missing = paths.filter((partPath) => !existsSync(partPath)).map((partPath) => basename(partPath));
  if (missing.length > 0) {
    throw new Error(
      `This model has ${count} parts, and ${dirname(path)} lacks ${missing.join(', ')}. Put all parts in that folder.`,
    );
  }
  const parts = new Map<string, Part>();
  for (const [index, partPath] of paths.entries()) {
    const part = partPath === path ? given : await readPart(partPath);
    const belongs = ['split.count', 'split.tensors.count'].every(
      (key) => numberIn(part, key) === numberIn(given, key),
    );
    if (!belongs || numberIn(part, 'split.no') !== index) {
      throw new Error(`${partPath} is not part ${index + 1} of this model. Download the parts again.`);
    }
    parts.set(partPath, part);
  }
  return parts;
}

/**
 * Makes sure that a file is a whole GGUF model, and throws one line that names the cause if it is not.
 * llama.cpp maps the file, so a tensor past its end would otherwise be a crash in the middle of a reply.
 */
export async function checkGguf(path: string): Promise<GgufSummary> {
  const summary = await summarise(path);
  const { kind } = summary.drafting;
  if (kind === 'model') return summary;
  throw new Error(
    `${summary.path} is ${DRAFTER_NAMES[kind]}, which speeds up another model and cannot write by itself. ` +
      'Choose the model that it was made for, and keep this file beside it.',
  );
}

/** The same for a file that is to draft for `target`: a drafter of any kind, or a small model. */
export async function checkDrafter(path: string, target: GgufSummary): Promise<GgufSummary> {
  const summary = await summarise(path);
  const misfit = writesTokens(summary)
    ? misfitOf(summary.drafting, target.drafting)
    : 'it does not write text token by token';
  if (misfit === null) return summary;
  throw new Error(`${summary.path} cannot draft for ${basename(target.path)}: ${misfit}.`);
}

async function summarise(givenPath: string): Promise<GgufSummary> {
  const given = await readPart(givenPath);
  const count = numberIn(given, 'split.count') ?? 1;
  const parts = count > 1 ? await readSplitParts(givenPath, given, count) : new Map([[givenPath, given]]);
  const [[path, first] = [givenPath, given]] = parts;

  const architecture = textIn(first, 'general.architecture');
  const companion = COMPANIONS[roleByHeader(first.metadata)];
  if (companion) throw new Error(`${path} is ${companion}`);
  if (!architecture)
    throw new Error(`${path} names no architecture, so it is not a model that Gesso can run.`);

  const tensors = [...parts.values()].flatMap((part) => part.tensors);
  if (tensors.length === 0) throw new Error(`${path} holds no weights. Choose the full model.`);
  return {
    path,
    bytes: [...parts.values()].reduce((sum, part) => sum + part.bytes, 0),
    parameters: tensors.reduce((sum, tensor) => sum + tensor.elements, 0),
    architecture,
    family: familyOf(architecture, first.metadata),
    pooling: poolingOf(architecture, first.metadata),
    title: textIn(first, 'general.name'),
    fileType: numberIn(first, 'general.file_type'),
    trainedContextLength: numberIn(first, `${architecture}.context_length`),
    obstacle: obstacleTo(architecture, { ...first, tensors }),
    drafting: draftTraitsOf([...parts.values()]),
  };
}
