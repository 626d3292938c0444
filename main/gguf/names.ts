import { basename, dirname } from 'node:path';
import { stemOf } from './split.ts';

// What publishers' names say of a model's files, on the disk and in a repository alike. A header has the last word.

export interface Sized {
  path: string;
  bytes: number;
}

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
function modelNamedBy(name: string): string {
  return stemOf(name).replaceAll(VARIANT_WORDS, '').replaceAll(/[-._]/g, '').toLowerCase();
}

const nameOf = (path: string): string => modelNamedBy(basename(path));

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
export function rankDrafters<Drafter extends Sized>(
  drafters: Drafter[],
  modelPath: string,
  neighbours: readonly string[],
): Drafter[] {
  const model = nameOf(modelPath);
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
  const near = drafters.filter((drafter) => places(drafter).some((place) => homes.includes(place)));
  return rank(near, modelPath, neighbours, costs);
}

export function mayBeProjector(path: string): boolean {
  return /mmproj.*\.gguf$/i.test(basename(path));
}

/** Best first. F32 sees no better than F16 at twice the size, and few processors compute in BF16. */
const PROJECTOR_TYPES = [anyOf('fp?16'), anyOf('bf16'), anyOf('q8_0'), anyOf('fp?32'), /./];

/** A copy of a repository, as LM Studio and Gesso name its folder, and as Hugging Face's cache does. */
const REPOSITORY_FOLDER =
  /(?:models--[^/\\]+?--)?(?<name>[^/\\]+?)(?:[-_.]gguf)?(?:[@+][^/\\]+|[/\\]snapshots[/\\]\w+)?$/i;

/**
 * How a projector's name speaks of a model: in full, in part or not at all (`mmproj-F16.gguf`), or of another. A tuned
 * model is published with its base's projector, so in the model's own folder any name will do.
 */
export function claimOf(projectorPath: string, modelPath: string): 'full' | 'partial' | 'other' {
  const [named, model] = [nameOf(projectorPath), nameOf(modelPath)];
  if (named === model && named !== '') return 'full';
  const folder = REPOSITORY_FOLDER.exec(dirname(projectorPath))?.groups?.name ?? '';
  return model.includes(named) || (model !== '' && modelNamedBy(folder) === model) ? 'partial' : 'other';
}

/** The projectors that may serve a model, the one that says most of its name first. One that names a neighbour is left out. */
export function rankProjectors<Projector extends Sized>(
  projectors: Projector[],
  modelPath: string,
  neighbours: readonly string[],
): Projector[] {
  return rank(projectors, modelPath, neighbours, [
    ({ path }) => (nameOf(modelPath).includes(nameOf(path)) ? -nameOf(path).length : 1),
    ({ path }) => Number(dirname(path) !== dirname(modelPath)),
    ({ path }) => PROJECTOR_TYPES.findIndex((type) => type.test(basename(path))),
    ({ bytes }) => -bytes,
  ]);
}

/** Whether two files' names are those of one model, in whatever quantisations. */
export function nameOneModel(one: string, other: string): boolean {
  return nameOf(one) === nameOf(other);
}

/** Leaves out the files that name a neighbour, and sorts the others by the first cost in which they differ. */
function rank<File extends Sized>(
  files: File[],
  modelPath: string,
  neighbours: readonly string[],
  costs: ((file: File) => number)[],
): File[] {
  const others = new Set(neighbours.map(nameOf)).difference(new Set([nameOf(modelPath), '']));
  return files
    .filter(({ path }) => !others.has(nameOf(path)))
    .sort((one, other) => costs.map((cost) => cost(one) - cost(other)).find(Boolean) ?? 0);
}
