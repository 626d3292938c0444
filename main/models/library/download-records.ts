import { globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { z } from 'zod';
import { transferSchema } from '../../../contract/transfers.ts';
import { jsonText } from '../../store/sqlite/json.ts';
import { tryLock, type Lock } from '../../store/sqlite/lock.ts';
import { hasCode } from '../../support/errors.ts';
import { renameFileSync } from '../../support/files.ts';
import { digestOf } from '../lock.ts';

const recordSchema = z.object({
  /** Null is the starter. */
  reference: z.string().nullable(),
  askedAt: z.number(),
  /** The folders that hold what has arrived. The starter may have tried several models. */
  stagings: z.array(z.string().regex(/^[0-9a-f]+$/)),
  transfer: transferSchema,
});
export type DownloadRecord = z.infer<typeof recordSchema>;

/**
 * The downloads that outlast their process, a small file each. A process holds a lock on each of its own, so
 * another takes one over only when that process has ended, however it ended.
 */
export class DownloadRecords {
  readonly #folder: string;
  readonly #locks = new Map<string, Lock>();

  constructor(modelsFolder: string) {
    this.#folder = join(modelsFolder, '.queue');
  }

  /** Takes over the records that no running process holds, oldest first. */
  adopt(): DownloadRecord[] {
    return globSync('*.json', { cwd: this.#folder })
      .map((file) => basename(file, '.json'))
      .filter((name) => !this.#locks.has(name) && this.#claim(name))
      .flatMap((name) => this.#read(name) ?? [])
      .sort((one, other) => one.askedAt - other.askedAt);
  }

  /** Does nothing while another process has the same download, since that one keeps the record. */
  save({ reference, askedAt, stagings, transfer }: DownloadRecord): void {
    const name = nameOf(reference);
    mkdirSync(this.#folder, { recursive: true });
    if (!this.#claim(name)) return;
    const path = this.#pathOf(name);
    writeFileSync(`${path}.new`, JSON.stringify({ reference, askedAt, stagings, transfer }), { mode: 0o600 });
    renameFileSync(`${path}.new`, path);
  }

  forget(reference: string | null): void {
    this.#drop(nameOf(reference));
  }

  /** Leaves the records for whoever comes next. */
  close(): void {
    for (const lock of this.#locks.values()) lock.release();
    this.#locks.clear();
  }

  #claim(name: string): boolean {
    const lock = this.#locks.get(name) ?? tryLock(this.#folder, name);
    if (lock) this.#locks.set(name, lock);
    return lock !== undefined;
  }

  /** Deletes a record that a power cut has damaged. Its download stays on the disk, and resumes when asked for. */
  #read(name: string): DownloadRecord | undefined {
    try {
      const record = jsonText.pipe(recordSchema).safeParse(readFileSync(this.#pathOf(name), 'utf8')).data;
      if (record && nameOf(record.reference) === name) return record;
    } catch (error) {
      if (!hasCode(error, 'ENOENT')) throw error;
    }
    this.#drop(name);
    return undefined;
  }

  #drop(name: string): void {
    const lock = this.#locks.get(name);
    if (!lock) return;
    rmSync(this.#pathOf(name), { force: true });
    this.#locks.delete(name);
    lock.release();
  }

  #pathOf(name: string): string {
    return join(this.#folder, `${name}.json`);
  }
}

function nameOf(reference: string | null): string {
  return digestOf(reference ?? '');
}
