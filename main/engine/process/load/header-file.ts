import { hash, randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { PRIVATE_FILE, PRIVATE_FOLDER, renameFileSync } from '../../../support/files.ts';
import { VERSION } from '../../../support/installation.ts';

const MOST_FILES = 64;
const DIGEST_BYTES = 32;

/**
 * What was learnt from one model's header, kept on disk. It is only a cache: with no folder, or a file that cannot be
 * used, the header is read again. V8's format keeps the BigInts and infinities that JSON would lose.
 */
export class HeaderFile<Content> {
  readonly #path: string | undefined;
  readonly #version: string;

  /** There is one file for each `subject`, and it holds for one `version` of that. */
  constructor(folder: string | undefined, subject: string, version: string) {
    this.#path = folder && join(folder, hash('sha256', subject));
    this.#version = `Gesso ${VERSION} ${version}`;
  }

  read(): Content | undefined {
    if (this.#path === undefined) return undefined;
    try {
      const bytes = readFileSync(this.#path);
      const body = bytes.subarray(DIGEST_BYTES);
      const isCurrent = this.#digest(body).equals(bytes.subarray(0, DIGEST_BYTES));
      return isCurrent ? (deserialize(body) as Content) : undefined;
    } catch {
      return undefined;
    }
  }

  write(content: Content): void {
    if (this.#path === undefined) return;
    const folder = dirname(this.#path);
    const draft = `${this.#path}.${randomUUID()}`;
    const body = serialize(content);
    try {
      mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
      writeFileSync(draft, Buffer.concat([this.#digest(body), body]), { mode: PRIVATE_FILE });
      renameFileSync(draft, this.#path);
      removeOldest(folder);
    } catch {
      // A draft that is left behind goes with the oldest files.
    }
  }

  /** It covers the version too, so one comparison turns away both a damaged file and an outdated one. */
  #digest(body: Buffer): Buffer {
    return hash('sha256', Buffer.concat([Buffer.from(this.#version), body]), 'buffer');
  }
}

function removeOldest(folder: string): void {
  const files = readdirSync(folder).map((name) => join(folder, name));
  if (files.length <= MOST_FILES) return;
  const newestFirst = files.sort((first, second) => statSync(second).mtimeMs - statSync(first).mtimeMs);
  for (const path of newestFirst.slice(MOST_FILES)) rmSync(path, { force: true });
}
