import { basename } from 'node:path';
import type { FoundIn } from '../../../contract/model-folders.ts';
import { mayBeModel } from '../../gguf/model-files.ts';
import { partsOf } from '../../gguf/split.ts';

/** What may be a model, going by names alone. */
export interface Candidate {
  /** What stays the same when its app replaces the file with a newer one. */
  location: string;
  /** The GGUF; of a split model, any part that is there. */
  path: string;
  foundIn: FoundIn;
  /** The `hf:` reference that it came from. */
  source?: string;
  /** What its app calls it. */
  name?: string;
  /** What Ollama lays over the weights, by the paths of the blobs. */
  layers?: { params?: string; system?: string; messages?: string; adapters?: string[]; projector?: string };
  /** The GGUFs among which its projector may be. Left out where none is named like one. */
  near?: string[];
}

export interface Findings {
  candidates: Candidate[];
  /** Why something that is plainly meant as a model is no candidate. */
  leftOut: string[];
}

/** What LM Studio has not finished. Other apps' partial files have another ending. */
const UNFINISHED = /^downloading_/i;

/** One for each GGUF among `paths`, and one for all the parts of a split model. */
export function ggufsAmong(paths: string[], foundIn: FoundIn): Candidate[] {
  const candidates = new Map<string, Candidate>();
  for (const path of paths) {
    if (!mayBeModel(basename(path)) || UNFINISHED.test(basename(path))) continue;
    const [location] = partsOf(path);
    if (!candidates.has(location)) candidates.set(location, { location, path, foundIn });
  }
  return [...candidates.values()];
}
