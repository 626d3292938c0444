import { posix } from 'node:path';
import { formatBytes } from '../../../contract/format.ts';
import { roleByName } from '../../gguf/model-files.ts';
import { homesOf, mayBeDrafter, mayBeProjector, rankDrafters, rankProjectors } from '../../gguf/names.ts';
import { partsOf, stemOf } from '../../gguf/split.ts';
import type { Machine } from '../../support/machine.ts';
import type { Companion } from '../downloaded-companions.ts';
import { quantizationIn } from '../naming.ts';
import { describeShortfall, fits, fitsComfortably, UnavailableError } from '../room.ts';
import { totalBytes } from './download.ts';
import type { HubFile } from './snapshot.ts';

/** A GGUF in a repository, or all the parts of a split one. */
export interface HubGguf {
  /** Of the first part. */
  path: string;
  files: HubFile[];
  bytes: number;
}

/** One model that a repository offers. */
export interface Variant extends HubGguf {
  /** Its quantisation where that tells it from the others, else `path`. */
  selector: string;
  /** The repository's projectors and drafters that may serve it, best first. */
  companions: Record<Companion, HubGguf[]>;
}

/** Slower than Q8_0 for no gain that a reader sees, or in a layout that llama.cpp has dropped. */
const NEVER_BY_DEFAULT = /^(B?FP?16|FP?32|(UD-)?Q8_K_XL|Q4_0_\d_\d)$/;

function ggufsIn(files: HubFile[]): HubGguf[] {
  return [...Map.groupBy(files, ({ path }) => stemOf(path))].map(([stem, group]) => {
    // Some repositories hold the same model both whole and split.
    const whole = group.find(({ path }) => partsOf(path).length === 1);
    const [path] = partsOf((whole ?? group[0])?.path ?? stem);
    const parts = group.filter((file) => partsOf(path).includes(file.path));
    return { path, files: parts, bytes: totalBytes(parts) };
  });
}

/** What the files of one model have in common. */
export function modelOf({ path }: HubGguf): string {
  const name = posix.basename(stemOf(path)).toUpperCase();
  return name.replace(quantizationIn(path) ?? '', '').replaceAll(/[^\p{L}\p{N}]/gu, '');
}

/** A name such as `m-MTP-Q8_0.gguf` may be a whole model's, or a drafter's. It is in doubt if the file is also small. */
function sortOut(files: HubFile[]): Partial<Record<'models' | 'drafters' | 'doubtful', HubGguf[]>> {
  const ggufs = ggufsIn(files.filter(({ path }) => ['weights', 'drafter'].includes(roleByName(path) ?? '')));
  const plain = ggufs.filter(({ path }) => !mayBeDrafter(path)).map(({ bytes }) => bytes);
  const largestDrafter = plain.length > 0 ? Math.min(...plain) / 2 : 0;
  return Object.groupBy(ggufs, ({ path, bytes }) => {
    if (roleByName(path) === 'drafter') return 'drafters';
    return mayBeDrafter(path) && bytes < largestDrafter ? 'doubtful' : 'models';
  });
}

/** The files whose headers settle every doubt. A header costs megabytes, so the largest of a name speaks for all. */
export function samplesInDoubt(files: HubFile[]): HubGguf[] {
  const { doubtful = [] } = sortOut(files);
  return [...Map.groupBy(doubtful.filter(isComplete), modelOf).values()].map((group) =>
    group.reduce((one, other) => (other.bytes > one.bytes ? other : one)),
  );
}

/** Smallest first. `confirmed` are the samples in doubt that have proved to be models. */
export function findVariants(files: HubFile[], confirmed: HubGguf[] = []): Variant[] {
  const { models = [], drafters: named = [], doubtful = [] } = sortOut(files);
  const isModel = (gguf: HubGguf): boolean => confirmed.some((sample) => modelOf(sample) === modelOf(gguf));
  models.push(...doubtful.filter(isModel));
  const drafters = [...named, ...doubtful.filter((gguf) => !isModel(gguf))].filter(isComplete);
  const projectors = ggufsIn(files.filter(({ path }) => mayBeProjector(path))).filter(isComplete);
  const paths = models.map(({ path }) => path);
  const labels = paths.map(quantizationIn);
  return models
    .map((model, index) => {
      const label = labels[index];
      const unique = label !== undefined && labels.filter((other) => other === label).length === 1;
      const near = projectors.filter(({ path }) => homesOf(model.path).includes(posix.dirname(path)));
      return {
        ...model,
        selector: unique ? label : model.path,
        companions: {
          projector: rankProjectors(near, model.path, paths),
          drafter: rankDrafters(drafters, model.path, paths),
        },
      };
    })
    .sort((one, other) => one.bytes - other.bytes);
}

/** What the best of them would add to a download, going by names. */
export function companionBytes(variant: Variant, companions: readonly Companion[]): number {
  return companions.reduce((sum, companion) => sum + (variant.companions[companion][0]?.bytes ?? 0), 0);
}

export function isUsual({ path }: Variant): boolean {
  return !NEVER_BY_DEFAULT.test(quantizationIn(path) ?? '');
}

export function missingParts({ path, files }: HubGguf): string[] {
  return partsOf(path).filter((part) => !files.some((file) => file.path === part));
}

function isComplete(gguf: HubGguf): boolean {
  return missingParts(gguf).length === 0;
}

function list(variants: Variant[]): string {
  return variants.map(({ selector, bytes }) => `${selector} (${formatBytes(bytes)})`).join(', ');
}

function selectVariant(repo: string, variants: Variant[], selector: string): Variant {
  const matches = variants.filter(
    ({ path }) => quantizationIn(path) === selector.toUpperCase() || stemOf(path) === stemOf(selector),
  );
  const [match, another] = matches;
  if (!match) throw new UnavailableError(`${repo} has no ${selector}. It has ${list(variants)}.`);
  if (another)
    throw new Error(`${repo} has several ${selector} files. Name one after the colon: ${list(matches)}.`);
  return match;
}

function bestVariant(repo: string, variants: Variant[], machine: Machine): Variant {
  const usual = variants.filter(isUsual);
  const candidates = usual.length > 0 ? usual : variants;
  const smallest = candidates.reduce((one, other) => (other.bytes < one.bytes ? other : one));
  if (!fits(machine, smallest.bytes)) {
    throw new UnavailableError(
      `${describeShortfall(machine, `Even as ${smallest.selector}, ${repo}`, smallest.bytes)} Choose a smaller model, or add :${smallest.selector} to download it anyway.`,
    );
  }
  const isComfortable = (variant: Variant): boolean =>
    fitsComfortably(machine, variant.bytes + companionBytes(variant, ['projector']));
  return usual.findLast(isComfortable) ?? smallest;
}

/** The variant that `selector` names or, with none, the largest up to Q8_0 that leaves the machine room. */
export function chooseVariant(
  repo: string,
  variants: Variant[],
  selector: string | null,
  machine: Machine,
): Variant {
  const variant =
    selector === null ? bestVariant(repo, variants, machine) : selectVariant(repo, variants, selector);
  const missing = missingParts(variant);
  if (missing.length > 0) {
    const names = missing.map((path) => posix.basename(path)).join(', ');
    throw new UnavailableError(`${repo} lacks ${names}, a part of this model. Choose another quantisation.`);
  }
  return variant;
}
