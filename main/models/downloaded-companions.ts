import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { kindOf } from '../../contract/load-options.ts';
import type { Model } from '../../contract/models.ts';
import { drafterOf } from '../gguf/drafters-beside.ts';
import { isCutShort } from '../gguf/extents.ts';
import { versionOf } from '../gguf/on-disk.ts';
import { projectorsBeside } from '../gguf/projectors-beside.ts';
import { partsOf } from '../gguf/split.ts';
import { renameFile } from '../support/files.ts';
import { digestOf } from './lock.ts';
import { stampOf } from './ownership.ts';

/** The files that serve a model beside its weights. Seeing comes before speed, where there is room for only one. */
export const COMPANIONS = ['projector', 'drafter'] as const;
export type Companion = (typeof COMPANIONS)[number];

const HAS: Record<Companion, (model: Model) => boolean> = {
  projector: ({ path }) => projectorsBeside(path).fitting !== undefined,
  drafter: (model) => drafterOf(model).kind !== null,
};

/** What a download could take, and does not have. Nothing for any other model. */
export function lackedBy(model: Model): Companion[] {
  const isOpen = model.managed && model.source !== null && kindOf(model) === 'autoregressive';
  return isOpen ? COMPANIONS.filter((companion) => !HAS[companion](model)) : [];
}

/**
 * Which companions are Gesso's to replace and delete. One belongs to no single model, since quantisations share it,
 * and the user may put their own beside a download. So each that Gesso wrote has a receipt, with its size and time.
 */
export class DownloadedCompanions {
  readonly #modelsFolder: string;

  constructor(modelsFolder: string) {
    this.#modelsFolder = modelsFolder;
  }

  /** Throws if somebody else's file lies at `path`. */
  checkPlace(path: string): void {
    const isTaken = partsOf(path).some((part) => lstatSync(part, { throwIfNoEntry: false }));
    if (isTaken && !this.#mayReplace(path))
      throw new Error(`${path} is in the way, and is not Gesso’s to replace.`);
  }

  /** Moves the file at `staged`, with all its parts, to the folder of `path`, whose name it has. */
  async place(staged: string, path: string): Promise<void> {
    this.checkPlace(path);
    // Recorded first, since a rename keeps a file's size and time: at no moment is it taken for the user's.
    this.record(path, staged);
    mkdirSync(dirname(path), { recursive: true });
    for (const part of partsOf(staged)) await renameFile(part, join(dirname(path), basename(part)));
  }

  /** For the file that is at `path`, or is at `staged` and about to be renamed. */
  record(path: string, staged = path): void {
    const receipt = this.#receiptOf(path);
    mkdirSync(dirname(receipt), { recursive: true });
    writeFileSync(receipt, stampsOf(staged));
  }

  hasReceipt(path: string): boolean {
    return existsSync(this.#receiptOf(path));
  }

  forget(path: string): void {
    rmSync(this.#receiptOf(path), { force: true });
  }

  /** Those of these files that are as they were downloaded. */
  among(paths: string[]): string[] {
    return paths.filter((path) => this.#isUntouched(path));
  }

  /** What is left of a download is Gesso's too, and of no use to anybody. */
  #mayReplace(path: string): boolean {
    const isRemnant = (part: string): boolean => {
      const [version] = versionOf([part]);
      return !version || isCutShort(part, version.size);
    };
    return this.#isUntouched(path) || (this.hasReceipt(path) && partsOf(path).some(isRemnant));
  }

  #isUntouched(path: string): boolean {
    const receipt = this.#receiptOf(path);
    return existsSync(receipt) && readFileSync(receipt, 'utf8') === stampsOf(path);
  }

  /** Earlier releases kept only drafters' receipts, and named the folder for them. */
  #receiptOf(path: string): string {
    return join(this.#modelsFolder, '.drafters', digestOf(...relative(this.#modelsFolder, path).split(sep)));
  }
}

function stampsOf(path: string): string {
  return partsOf(path).map(stampOf).join();
}
