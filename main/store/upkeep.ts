import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Log } from '../activity/log.ts';
import { messageOf } from '../support/errors.ts';
import { entryPoint } from '../support/installation.ts';
import { settleKeys } from './keys/keys.ts';
import { isBackupDue, type BackupFailure } from './routine-backups.ts';
import type { Store } from './store.ts';

const KEYS_INTERVAL_MS = 2000;
const BACKUP_INTERVAL_MS = 20_000;
const BACKUP_RETRY_MS = 10 * 60_000;
/** How long quitting waits for the credential store. A key that it has not taken by then stays in its file. */
const QUIT_PATIENCE_MS = 10_000;

/** What is done for the stored data in the background: routine backups, and moving keys to the credential store. */
export class Upkeep {
  readonly #store: Store;
  readonly #log: Log;
  readonly #timers: NodeJS.Timeout[];
  readonly #impatience = new AbortController();
  #settling: Promise<void> | undefined;
  #backingUp: Promise<void> | undefined;
  #hasRetriedKeys = false;
  #keyFailure: string | undefined;
  #backupFailedAt = -Infinity;

  constructor(store: Store, log: Log) {
    this.#store = store;
    this.#log = log;
    this.#timers = [
      setInterval(() => void this.#settleKeys(!this.#hasRetriedKeys), KEYS_INTERVAL_MS).unref(),
      setInterval(() => void this.backUpIfDue(), BACKUP_INTERVAL_MS).unref(),
    ];
  }

  backUpIfDue(): Promise<void> {
    return (this.#backingUp ??= this.#backUp().finally(() => (this.#backingUp = undefined)));
  }

  async close(): Promise<void> {
    for (const timer of this.#timers) clearInterval(timer);
    const timer = setTimeout(() => this.#impatience.abort(), QUIT_PATIENCE_MS);
    await this.#settling;
    await Promise.all([this.#settleKeys(false), this.#backingUp]);
    clearTimeout(timer);
  }

  #settleKeys(retry: boolean): Promise<void> {
    this.#hasRetriedKeys = true;
    const { signal } = this.#impatience;
    return (this.#settling ??= settleKeys(this.#store.database, this.#log, { retry, signal })
      .catch((error: unknown) => {
        const failure = `Keys were not moved to the system's credential store: ${messageOf(error)}`;
        if (failure !== this.#keyFailure) this.#log.warn(failure);
        this.#keyFailure = failure;
      })
      .finally(() => (this.#settling = undefined)));
  }

  async #backUp(): Promise<void> {
    if (this.#store.isInDoubt() || performance.now() - this.#backupFailedAt < BACKUP_RETRY_MS) return;
    const failure = await this.#runWorker().catch((error: unknown) => ({
      damaged: false,
      explanation: messageOf(error),
    }));
    if (!failure) return;
    this.#backupFailedAt = performance.now();
    this.#store.reportBackupFailure(failure);
  }

  async #runWorker(): Promise<BackupFailure | null> {
    const path = this.#store.database.name;
    if (!isBackupDue(path)) return null;
    const worker = new Worker(entryPoint('store/worker'), { workerData: path, name: 'backup' });
    const [failure] = (await once(worker, 'message')) as [BackupFailure | null];
    return failure;
  }
}
