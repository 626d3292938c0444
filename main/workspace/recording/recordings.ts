import type { Progress } from '../../../contract/documents.ts';
import type { Engine } from '../../engine/supervisor/engine.ts';
import type { GenerationRequest, ModelChoice } from '../../inference/generation.ts';
import { inTransaction, type Database } from '../../store/sqlite/database.ts';
import { tryLock, type Lock } from '../../store/sqlite/lock.ts';
import type { Recording } from './recording.ts';

export interface RecordingsOptions {
  database: Database;
  engine: Pick<Engine, 'generate'>;
  lockFolder: string;
}

export type AnyRecording = Pick<Recording<Progress, never>, 'write' | 'stop' | 'close' | 'saved'>;

/** The generations that this process is recording. */
export class Recordings<Kind extends AnyRecording> {
  readonly #options: RecordingsOptions;
  /** By the id of their row. One that could not be saved stays, so that its text is still on show. */
  readonly #recordings = new Map<string, Kind>();

  constructor(options: RecordingsOptions) {
    this.#options = options;
  }

  get(id: string): Kind | undefined {
    return this.#recordings.get(id);
  }

  /** Starts what `prepare` stores and returns. It runs as one transaction, so a refusal leaves nothing behind. */
  begin(
    id: string,
    prepare: (lock: Lock) => { recording: Kind; model: ModelChoice; request: GenerationRequest },
  ): void {
    const { database, engine, lockFolder } = this.#options;
    const lock = tryLock(lockFolder, id);
    if (!lock) throw new Error(`The lock ${id} is already taken, in ${lockFolder}.`);
    try {
      const { recording, model, request } = inTransaction(database, () => prepare(lock));
      this.#recordings.set(id, recording);
      void recording
        .write((signal) => engine.generate(model, request, signal))
        .then(() => {
          if (recording.saved) this.#recordings.delete(id);
        });
    } catch (error) {
      lock.release();
      throw error;
    }
  }

  close(): void {
    for (const recording of this.#recordings.values()) recording.close();
  }
}
