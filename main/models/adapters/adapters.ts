import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { glob, mkdir, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { checkFit, filesOfAdapter, peftFolderAt, readAdapter, readBase } from '../../gguf/adapter.ts';
import { versionOf } from '../../gguf/on-disk.ts';
import { renameFile } from '../../support/files.ts';
import { entryPoint, VERSION } from '../../support/installation.ts';
import { expandPath, isRelative, unquote } from '../../support/paths.ts';
import { digestOf, withLock } from '../lock.ts';
import { Task } from '../progress.ts';
import type { PeftConversion } from './convert-peft.ts';

const KEPT_UNUSED_MS = 30 * 24 * 60 * 60 * 1000;

/** The adapters that users choose. Those in PEFT's format are converted once, and kept in `folder`. */
export class Adapters {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /**
   * The path to save for what a user typed or chose. Throws unless that is an adapter, and one that fits the model
   * whose file is at `modelPath`, if there is one.
   */
  async check(typed: string, modelPath?: string): Promise<string> {
    const text = unquote(typed);
    if (isRelative(text)) throw new Error(`"${text}" is not a whole path. Copy the adapter’s whole path.`);
    const given = expandPath(text);
    const folder = peftFolderAt(given);
    if (modelPath !== undefined) {
      const adapter = await readAdapter(await this.asGguf(given, modelPath));
      checkFit(adapter, await readBase(modelPath));
    } else if (folder === null) await readAdapter(given);
    else {
      // Loaded late, to keep start-up light.
      const { checkPeftFolder } = await import('./convert-peft.ts');
      checkPeftFolder(folder);
    }
    return folder ?? given;
  }

  /** The adapter's own file, or the conversion of its folder for the model at `modelPath`. */
  async asGguf(path: string, modelPath: string): Promise<string> {
    const folder = peftFolderAt(path);
    if (folder === null) return path;
    const place = join(this.#folder, digestOf(folder, modelPath));
    const version = JSON.stringify(versionOf([...filesOfAdapter(folder), modelPath]));
    const converted = join(place, `${digestOf(VERSION, version)}.gguf`);
    await mkdir(place, { recursive: true });
    // The folder's time says when it was last used. The file's own is part of the prompt cache's key.
    await utimes(place, new Date(), new Date());
    await withLock(join(place, 'lock'), new Task(), async () => {
      if (existsSync(converted)) return;
      await this.#sweep(place);
      await convertInWorker({ folder, base: await readBase(modelPath), destination: converted });
    });
    return converted;
  }

  /** Removes the earlier conversions in `place`, and whatever has long gone unused. */
  async #sweep(place: string): Promise<void> {
    for await (const file of glob('*.gguf*', { cwd: place })) await rm(join(place, file), { force: true });
    for await (const name of glob('*', { cwd: this.#folder })) {
      const other = join(this.#folder, name);
      const usedAt = (await stat(other).catch(() => null))?.mtimeMs ?? Infinity;
      if (Date.now() - usedAt > KEPT_UNUSED_MS) await rm(other, { recursive: true, force: true });
    }
  }
}

/** The destination appears whole, or not at all. */
async function convertInWorker(conversion: PeftConversion): Promise<void> {
  const partial = `${conversion.destination}.partial`;
  const workerData: PeftConversion = { ...conversion, destination: partial };
  try {
    await once(new Worker(entryPoint('models/adapters/worker'), { workerData }), 'exit');
    await renameFile(partial, conversion.destination);
  } finally {
    await rm(partial, { force: true });
  }
}
