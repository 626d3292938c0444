import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import type { Model } from '../../contract/models.ts';
import { drafterOf } from '../gguf/drafters-beside.ts';
import { isCutShort } from '../gguf/extents.ts';
import { versionOf } from '../gguf/on-disk.ts';
import { partsOf } from '../gguf/split.ts';
import { digestOf } from './lock.ts';
import { stampOf } from './ownership.ts';

/** Whether a model is a download that could take a drafter, and has none. */
export function lacksDrafter(model: Model): boolean {
  const writes = model.family === 'autoregressive' && !model.embeds;
  return model.managed && model.source !== null && writes && drafterOf(model).kind === null;
}

/**
 * Which drafters are Gesso's to replace and delete. A drafter belongs to no one model, since quantisations share it,
 * and the user may put their own beside a download. So each that Gesso fetched has a receipt, with its size and time.
 */
export class DownloadedDrafters {
  readonly #modelsFolder: string;

  constructor(modelsFolder: string) {
    this.#modelsFolder = modelsFolder;
  }

  /** For the file at `staged`, which is about to be renamed to `path`. */
  record(path: string, staged: string): void {
    const receipt = this.#receiptOf(path);
    mkdirSync(dirname(receipt), { recursive: true });
    writeFileSync(receipt, stampsOf(staged));
  }

  forget(path: string): void {
    rmSync(this.#receiptOf(path), { force: true });
  }

  /** Those of these files that are as they were downloaded. */
  among(paths: string[]): string[] {
    return paths.filter((path) => this.#isUntouched(path));
  }

  /** What is left of a download is Gesso's too, and of no use to anybody. */
  mayReplace(path: string): boolean {
    const isRemnant = (part: string): boolean => {
      const [version] = versionOf([part]);
      return !version || isCutShort(part, version.size);
    };
    return this.#isUntouched(path) || (existsSync(this.#receiptOf(path)) && partsOf(path).some(isRemnant));
  }

  #isUntouched(path: string): boolean {
    const receipt = this.#receiptOf(path);
    return existsSync(receipt) && readFileSync(receipt, 'utf8') === stampsOf(path);
  }

  #receiptOf(path: string): string {
    return join(this.#modelsFolder, '.drafters', digestOf(...relative(this.#modelsFolder, path).split(sep)));
  }
}

function stampsOf(path: string): string {
  return partsOf(path).map(stampOf).join();
}
