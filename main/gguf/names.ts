import { basename, dirname } from 'node:path';
import { stemOf } from './split.ts';

// What publishers' names say of a model's files, on the disk and in a repository alike. A header has the last word.

const anyOf = (words: string, flags = 'i'): RegExp =>
  new RegExp(`(?<![a-z0-9])(${words})(?![a-z0-9])`, flags);

const QUANTIZATIONS = String.raw`(ud-)?[it]?q\d\w*|b?fp?\d\d|mxfp4\w*`;
const QUANTIZATION = anyOf(QUANTIZATIONS);
const BELOW_FOUR_BITS = anyOf(String.raw`[it]?q[123]\w*`);

/** Best first. A head or an assistant is trained by the model's makers, together with the model. */
const DRAFTER_WORDS = ['mtp', 'assistant', 'dflash', 'eagle-?3', 'dspark'];
const DRAFTER_PATTERNS = DRAFTER_WORDS.map((word) => new RegExp(`(?<![a-z0-9])${word}(?![a-z])`, 'i'));
const DRAFTERS = DRAFTER_WORDS.join('|');
const DRAFTER_FOLDER = new RegExp(`^(${DRAFTERS})$`, 'i');

/** What the names of one model's quantisations, projectors and drafters differ by. */
const VARIANT_WORDS = anyOf(`mmproj|model|${DRAFTERS}|${QUANTIZATIONS}`, 'gi');

/** The same for all the files of one model. Empty for a name such as `mmproj-F16.gguf`. */
export function modelNamedBy(name: string): string {
  return stemOf(name).replaceAll(VARIANT_WORDS, '').replaceAll(/[-._]/g, '').toLowerCase();
}

/** Whether a folder of this name, such as `MTP`, holds the drafters of the models above it. */
export function isDrafterFolder(name: string): boolean {
  return DRAFTER_FOLDER.test(name);
}

function kindRankOf(path: string): number {
  const folder = basename(dirname(path));
  const words = `${isDrafterFolder(folder) ? folder : ''} ${basename(path)}`;
  return DRAFTER_PATTERNS.findIndex((pattern) => pattern.test(words));
}

/** Whether a GGUF's path speaks of a drafter. So may that of a whole model with a head, as in `Qwen-MTP-Q8_0.gguf`. */
export function mayBeDrafter(path: string): boolean {
  return /\.gguf$/i.test(path) && kindRankOf(path) >= 0;
}

/** Where a model's drafters, or their folders, may lie. A folder such as `Q8_0` holds one quantisation of several. */
export function homesOf(modelPath: string): string[] {
  const folder = dirname(modelPath);
  return QUANTIZATION.test(basename(folder)) ? [folder, dirname(folder)] : [folder];
}

/**
 * The drafters that may serve a model, best first. One that names the model comes first, and one that names a
 * neighbour is left out. A draft takes as long as its weights take to read, so the smallest of four bits or more wins.
 */
export function rankDrafters<Drafter extends { path: string; bytes: number }>(
  drafters: Drafter[],
  modelPath: string,
  neighbours: readonly string[],
): Drafter[] {
  const nameOf = (path: string): string => modelNamedBy(basename(path));
  const model = nameOf(modelPath);
  const others = new Set(neighbours.map(nameOf).filter((name) => name !== model && name !== ''));
  const homes = homesOf(modelPath);
  const places = ({ path }: Drafter): string[] => {
    const folder = dirname(path);
    return isDrafterFolder(basename(folder)) ? [folder, dirname(folder)] : [folder];
  };
  const costs: ((drafter: Drafter) => number)[] = [
    ({ path }) => Number(nameOf(path) !== model),
    ({ path }) => kindRankOf(path),
    ({ path }) => Number(BELOW_FOUR_BITS.test(basename(path))),
    // Beside a folder of quantisations, publishers put the one that they advise.
    (drafter) => places(drafter).length,
    ({ bytes }) => bytes,
  ];
  return drafters
    .filter((drafter) => places(drafter).some((place) => homes.includes(place)))
    .filter(({ path }) => !others.has(nameOf(path)))
    .sort((one, other) => costs.map((cost) => cost(one) - cost(other)).find(Boolean) ?? 0);
}
