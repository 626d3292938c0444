import { existsSync } from 'node:fs';
import { mkdir, readdir, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../../../support/errors.ts';
import { renameFile } from '../../../../support/files.ts';
import { isPromptFile, newPromptFile } from '../../../protocol/prompt-files.ts';
import type { Snapshot } from '../../jobs/snapshot.ts';
import { readSnapshot, readSummary, writeSnapshot, type Header, type Summary } from './file.ts';

/** A partial file is deleted at this age. Another process may still be writing a younger one. */
const ABANDONED_AFTER_MS = 10 * 60 * 1000;
/** So that text which belongs to no chat does not stay for ever in a cache that never fills. */
const EXPIRES_AFTER_MS = 30 * 24 * 60 * 60 * 1000;

interface Kept {
  name: string;
  size: number;
  usedAt: number;
  model: Header['model'];
}

export type Warn = (kind: string, message: string) => void;

/** The files of the prompt cache. Models and processes share the folder, so any may vanish at any time. */
export class CacheFolder {
  /** By name, as of the last sweep. */
  readonly files = new Map<string, Summary>();
  readonly path: string;
  readonly #model: Header['model'];
  readonly #warn: Warn;
  #foreignSeen = false;

  constructor(path: string, model: Header['model'], warn: Warn) {
    this.path = path;
    this.#model = model;
    this.#warn = warn;
  }

  /** Null if it has gone or is damaged. */
  async read(name: string): Promise<Snapshot | null> {
    const path = join(this.path, name);
    try {
      await utimes(path, new Date(), new Date());
      return await readSnapshot(path);
    } catch (error) {
      await this.#discard(name, error);
      return null;
    }
  }

  async add(snapshot: Snapshot): Promise<void> {
    const path = join(this.path, newPromptFile(snapshot.owner));
    await mkdir(this.path, { recursive: true, mode: 0o700 });
    try {
      await writeSnapshot(`${path}.partial`, this.#model, snapshot);
      await renameFile(`${path}.partial`, path);
    } finally {
      await rm(`${path}.partial`, { force: true });
    }
  }

  async remove(name: string): Promise<void> {
    this.files.delete(name);
    await rm(join(this.path, name), { force: true });
  }

  /** Learns what the folder holds, and brings it under the cap by removing what was used longest ago. */
  async sweep(): Promise<void> {
    const names = existsSync(this.path) ? await readdir(this.path) : [];
    for (const name of this.files.keys()) if (!names.includes(name)) this.files.delete(name);
    const foreign = names.find((name) => !isPromptFile(name) && !name.startsWith('.'));
    if (foreign && !this.#foreignSeen) {
      this.#warn('foreign', `${join(this.path, foreign)} is no part of the prompt cache, and is left alone.`);
      this.#foreignSeen = true;
    }
    const kept = [];
    for (const name of names) if (isPromptFile(name)) kept.push(...(await this.#inspect(name)));
    await this.#trim(kept.sort((first, second) => second.usedAt - first.usedAt));
  }

  /** A model's cap binds its own files. All files keep to the largest cap, so that a small cap spares other models' files. */
  async #trim(files: Kept[]): Promise<void> {
    const { path, capBytes } = this.#model;
    const others = files.filter(({ model }) => model.path !== path);
    const room = { own: capBytes, all: Math.max(capBytes, ...others.map(({ model }) => model.capBytes)) };
    for (const { name, size, model } of files) {
      const ownSize = model.path === path ? size : 0;
      if (size > room.all || ownSize > room.own) {
        await this.remove(name);
      } else {
        room.all -= size;
        room.own -= ownSize;
      }
    }
  }

  /** The file, if it is to stay. */
  async #inspect(name: string): Promise<Kept[]> {
    const path = join(this.path, name);
    try {
      const { size, mtimeMs } = await stat(path);
      const age = Date.now() - mtimeMs;
      if (name.endsWith('.partial')) {
        if (age > ABANDONED_AFTER_MS) await this.remove(name);
        return [];
      }
      const summary = this.files.get(name) ?? (await readSummary(path));
      this.files.set(name, summary);
      const { model } = summary.header;
      if (existsSync(model.path) && age < EXPIRES_AFTER_MS) return [{ name, size, usedAt: mtimeMs, model }];
      await this.remove(name);
    } catch (error) {
      await this.#discard(name, error);
    }
    return [];
  }

  async #discard(name: string, error: unknown): Promise<void> {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') {
      this.#warn(
        'damaged',
        `A file of the prompt cache was dropped, because ${messageOf(error)}. No chat is lost.`,
      );
    }
    await this.remove(name);
  }
}
