import { randomUUID } from 'node:crypto';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, release } from 'node:os';
import { z } from 'zod';
import { LLAMA_RELEASE } from '../../../gguf/support.ts';
import { renameFileSync } from '../../../support/files.ts';
import { VERSION } from '../../../support/installation.ts';

const fileSchema = z.object({ machine: z.string(), findings: z.record(z.string(), z.unknown()) });

/**
 * What trials on this computer have shown, kept in one file so that they need not be repeated. Another version
 * of Gesso, llama.cpp, system or processor starts afresh. With no path, or a file that cannot be used, nothing is kept.
 */
export class Findings {
  readonly #path: string | undefined;
  readonly #machine = `Gesso ${VERSION}, llama.cpp ${LLAMA_RELEASE}, ${process.platform} ${release()}, ${cpus()[0]?.model.trim()}`;

  constructor(path: string | undefined) {
    this.#path = path;
  }

  get<T>(key: string, schema: z.ZodType<T>): T | undefined {
    return schema.safeParse(this.#read()[key]).data;
  }

  /** Returns whether it was kept. */
  set(key: string, value: unknown): boolean {
    if (this.#path === undefined) return false;
    const draft = `${this.#path}.${randomUUID()}`;
    const file = { machine: this.#machine, findings: { ...this.#read(), [key]: value } };
    try {
      writeFileSync(draft, `${JSON.stringify(file, null, 2)}\n`);
      renameFileSync(draft, this.#path);
      return true;
    } catch {
      rmSync(draft, { force: true });
      return false;
    }
  }

  #read(): Record<string, unknown> {
    if (this.#path === undefined) return {};
    try {
      const { machine, findings } = fileSchema.parse(JSON.parse(readFileSync(this.#path, 'utf8')));
      return machine === this.#machine ? findings : {};
    } catch {
      return {};
    }
  }
}
