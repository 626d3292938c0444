import { realpath, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { searchWordsFor } from '../../../contract/hub.ts';
import type { OwnSettings } from '../../../contract/presets.ts';
import type { FoundFile } from '../../store/tables/found-models.ts';
import { messageOf } from '../../support/errors.ts';
import { hubCopyOf } from '../catalogue.ts';
import { checkGguf, type GgufSummary } from '../../gguf/check.ts';
import { pairedProjector, projectorsBeside } from '../../gguf/projectors-beside.ts';
import { SUPPORT_VERSION } from '../../gguf/support.ts';
import { chooseName, factsOf, quantizationIn } from '../naming.ts';
import { partsOf } from '../../gguf/split.ts';
import type { Candidate } from './candidate.ts';
import { settingsIn } from './ollama.ts';

/** A candidate as the file system describes it. No file has been opened. */
export interface Sighting extends Candidate {
  realPath: string;
  /** Changes whenever a part, a layer or a GGUF that is `near` does, or what Gesso can run. */
  stamp: string;
  bytes: number;
  /** Whether some parts of a split model are there, and some are not. */
  incomplete: boolean;
}

export interface Examined {
  file: FoundFile;
  /** Picks its name among those that are taken. What is no model has none. */
  chooseName: ((taken: Set<string>) => string) | null;
}

export async function sight(candidate: Candidate): Promise<Sighting> {
  const { path, layers = {}, near = [] } = candidate;
  const statusesOf = (
    paths: string[],
  ): Promise<({ size: number; mtimeMs: number; ctimeMs: number } | null)[]> =>
    Promise.all(paths.map((file) => stat(file).catch(() => null)));
  const blobs = [
    layers.params,
    layers.system,
    layers.messages,
    layers.projector,
    ...(layers.adapters ?? []),
    ...near,
  ].filter((blob) => blob !== undefined);
  const [parts, extras] = await Promise.all([statusesOf(partsOf(path)), statusesOf(blobs)]);
  const layerNames = blobs.map((blob) => basename(blob)).join();
  const versions = [...parts, ...extras].map((file) => file && [file.size, file.mtimeMs, file.ctimeMs]);
  return {
    ...candidate,
    realPath: await realpath(path).catch(() => path),
    stamp: JSON.stringify([SUPPORT_VERSION, path, layerNames, versions]),
    bytes: parts.reduce((sum, part) => sum + (part?.size ?? 0), 0),
    incomplete: parts.includes(null) && parts.some(Boolean),
  };
}

/** Reads the header. A split model that lacks a part is a model all the same, so that the part can be named. */
export async function examine(sighting: Sighting): Promise<Examined> {
  const { location, path, realPath, foundIn, source = null, stamp, bytes, layers, name } = sighting;
  const own = layers ? await settingsIn(layers) : null;
  const place = { location, path, realPath, foundIn, source, stamp, own };
  try {
    const summary = await checkGguf(path);
    if (summary.family === 'autoregressive' && summary.trainedContextLength === null) {
      throw new Error(`${path} is not a language model (its architecture is ${summary.architecture}).`);
    }
    const problem = problemOf(summary, sighting);
    const projector = problem === null ? projectorOf(sighting, own) : undefined;
    const file = { ...place, ...factsOf(summary), path: summary.path, problem, projector };
    return { file, chooseName: (taken) => chooseName(summary, taken, name) };
  } catch (error) {
    const facts = {
      bytes,
      architecture: 'unknown',
      family: 'autoregressive',
      embeds: false,
      parameters: 0,
      quantization: quantizationIn(basename(path)) ?? 'unknown',
      trainedContextLength: null,
    } as const;
    return {
      file: { ...place, ...facts, problem: messageOf(error), stamp: mayPass(error) ? '' : stamp },
      chooseName: sighting.incomplete
        ? (taken) => chooseName({ path, title: null, fileType: null }, taken)
        : null,
    };
  }
}

/** A layer that cannot be used is a warning among the tag's `own` settings. */
function projectorOf({ path, layers, near = [] }: Sighting, own: OwnSettings | null): string | undefined {
  if (layers?.projector === undefined) return projectorsBeside(path, near).fitting;
  const { fitting, unused } = pairedProjector(path, layers.projector);
  own?.warnings.push(...unused.map((why) => `Ollama’s projector could not be used. ${why}`));
  return fitting;
}

/** For a file that is whole. The hub has most of Ollama's models in llama.cpp's own layout. */
function problemOf({ obstacle }: GgufSummary, { foundIn, name = '' }: Sighting): string | null {
  if (obstacle === null) return null;
  const problem = `Gesso cannot run this file: ${obstacle}.`;
  if (foundIn !== 'ollama') return `${problem} Choose another model.`;
  const words = searchWordsFor(name);
  // A name with an owner is somebody's own version of the model.
  const copy = name.includes('/') ? undefined : hubCopyOf(words);
  return copy
    ? `${problem} Hugging Face has a copy for llama.cpp: \`gesso pull ${copy}\`.`
    : `${problem} Look on Hugging Face for a copy made for llama.cpp: \`gesso search ${words}\`.`;
}

/** A failure of the system's says nothing of the file, which is tried again at the next scan. */
function mayPass(error: unknown): boolean {
  return error instanceof Error && error.cause instanceof Error && 'syscall' in error.cause;
}
