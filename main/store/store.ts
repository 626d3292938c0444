import Sqlite from 'better-sqlite3';
import type { DataNotice } from '../../contract/data.ts';
import type { Log } from '../activity/log.ts';
import { Polled } from '../models/polled.ts';
import * as damage from './damage.ts';
import { cannotOpen, closeUntouched, openCopy, openDatabase, type Database } from './database.ts';
import { isRewriteDue, rewrite } from './erasure.ts';
import { explain, faultOf, translateErrors } from './failures.ts';
import { filesOf, keepPrivate } from './files.ts';
import { lockFile, type Lock } from './lock.ts';
import { MIGRATIONS } from './migrations/index.ts';
import { wipeOldKeys } from './old-keys.ts';
import { backUpRoutinely, isBackupDue } from './routine-backups.ts';
import type { BackupFailure } from './upkeep.ts';

/** How long the others get to leave, when several processes meet the same damage as they start. */
const LEAVE_MS = 1000;
/** A process that starts as another quits waits for the file to be rewritten, which a long history makes slow. */
const JOIN_MS = 30_000;

interface StoreOptions {
  /** A store without a log is a worker's, and leaves backups to the store of its process. */
  log?: Log;
  /** Works on a copy in memory, for when the disk is too full to open the file. Nothing is saved. */
  inMemory?: boolean;
}

/**
 * The data folder's database, from opening to closing, and what is done when it proves damaged. Each process
 * shares a lock while it has the file open, and the file is moved or rewritten only under the same lock, held alone.
 */
export class Store {
  readonly database: Database;
  /** What the user must know about their data. Another process may be the one that found it out. */
  readonly notice: Polled<DataNotice | null>;
  readonly #path: string;
  readonly #log: Log | undefined;
  #presence: Lock;
  #damaged = false;

  constructor(path: string, { log, inMemory = false }: StoreOptions = {}) {
    this.#path = path;
    this.#log = log;
    [this.database, this.#presence] = inMemory ? this.#join(() => openCopy(path)) : this.#open();
    translateErrors(this.database, this.#translate);
    this.notice = new Polled(() => this.#review());
    if (!filesOf(path).map(keepPrivate).every(Boolean)) {
      log?.warn(`Other accounts may read ${path}, which holds chats, and Gesso cannot change that.`);
    }
    if (log && !inMemory) this.#wipeOldKeys(log);
  }

  dismissNotice(): void {
    for (const folder of damage.listUnseen(this.#path)) damage.markSeen(folder);
    this.notice.refresh();
  }

  close(): void {
    if (!this.database.open) return;
    const isKept = !this.database.memory && !this.isInDoubt();
    if (isKept) this.#rewriteIfLast();
    if (this.isInDoubt()) closeUntouched(this.database);
    else this.database.close();
    if (isKept && this.#log && !this.isInDoubt()) this.#backUpAtQuit();
    this.#presence.release();
  }

  isInDoubt(): boolean {
    return this.#damaged || damage.isSuspect(this.#path);
  }

  reportBackupFailure({ damaged, explanation }: BackupFailure): void {
    if (damaged) this.#log?.error(this.#onDamage(explanation).message);
    else this.#log?.warn(`No backup of ${this.#path} could be made: ${explanation}`);
    if (this.database.open) this.notice.refresh();
  }

  /** On this thread, which has nothing else left to do. */
  #backUpAtQuit(): void {
    try {
      if (isBackupDue(this.#path, { quitting: true })) backUpRoutinely(this.#path);
    } catch (error) {
      this.reportBackupFailure({ damaged: faultOf(error) === 'damaged', explanation: explain(error) });
    }
  }

  #wipeOldKeys(log: Log): void {
    try {
      for (const backup of wipeOldKeys(this.database))
        log.warn(`${backup} is damaged, and may hold keys as plain text. Delete it.`);
    } catch (error) {
      log.warn(`Keys may stay in ${this.#path} and its backups until Gesso next starts: ${explain(error)}`);
    }
  }

  /** It can take seconds, in which no other process could save a reply. */
  #rewriteIfLast(): void {
    try {
      if (!isRewriteDue(this.database)) return;
      this.#presence.release();
      const alone = this.#lock('exclusive', 0);
      if (!alone) return;
      this.#presence = alone;
      rewrite(this.database);
    } catch (error) {
      this.#log?.warn(
        `Pieces of what was erased may stay in ${this.#path} until Gesso next quits: ${explain(error)}`,
      );
    }
  }

  #open(): [Database, Lock] {
    try {
      return this.#join();
    } catch (error) {
      if (faultOf(error) !== 'damaged') throw error;
    }
    const alone = this.#lock('exclusive', LEAVE_MS);
    try {
      if (alone) this.#setAsideIfDamaged();
    } finally {
      alone?.release();
    }
    try {
      return this.#join();
    } catch (error) {
      throw faultOf(error) === 'damaged' ? this.#onDamage(error) : error;
    }
  }

  #join(open = (): Database => this.#openChecked()): [Database, Lock] {
    const presence = this.#lock('shared', JOIN_MS);
    if (!presence)
      throw new Error(
        `Cannot open ${this.#path}: another Gesso is checking or rewriting it. Try again soon.`,
      );
    try {
      return [open(), presence];
    } catch (error) {
      presence.release();
      throw error;
    }
  }

  #lock(mode: 'shared' | 'exclusive', waitMs: number): Lock | undefined {
    try {
      return lockFile(`${this.#path}.lock`, mode, waitMs);
    } catch (error) {
      throw cannotOpen(this.#path, error);
    }
  }

  /** A suspect file may be sound by now: the user may have put a backup in its place. */
  #openChecked(): Database {
    const thorough = damage.isSuspect(this.#path);
    const database = openDatabase(this.#path, MIGRATIONS, { thorough });
    if (thorough) damage.acquit(this.#path);
    return database;
  }

  /** Another process may have replaced the file while this one waited for the lock. */
  #setAsideIfDamaged(): void {
    try {
      this.#openChecked().close();
    } catch (error) {
      if (faultOf(error) !== 'damaged') throw error;
      const folder = damage.setAside(this.#path);
      this.#log?.warn(damage.describeSettingAside(this.#path, [folder]));
    }
  }

  readonly #translate = (error: unknown): unknown => {
    const fault = error instanceof Sqlite.SqliteError ? faultOf(error) : undefined;
    if (!fault) return error;
    if (fault !== 'damaged' && !this.#damaged)
      return new Error(`Cannot use ${this.#path}: ${explain(error)}`, { cause: error });
    const told = this.#onDamage(error);
    this.notice.refresh();
    return told;
  };

  #onDamage(cause: unknown): Error {
    this.#damaged = true;
    try {
      damage.suspect(this.#path);
    } catch (error) {
      this.#log?.error(`The damage to ${this.#path} could not be noted: ${explain(error)}`);
    }
    return new Error(damage.describeDamage(this.#path), { cause });
  }

  /** A write to a damaged file can destroy what is still sound in it. */
  #stopWriting(): void {
    try {
      this.database.pragma('query_only = ON');
    } catch {
      // In the middle of another query. The next review tries again.
    }
  }

  /** Acts on what any process has found, and returns what to say of it. */
  #review(): DataNotice | null {
    this.#damaged = this.isInDoubt();
    if (this.#damaged) {
      this.#stopWriting();
      return { kind: 'damaged', message: damage.describeDamage(this.#path) };
    }
    const folders = damage.listUnseen(this.#path);
    if (folders.length === 0) return null;
    return { kind: 'set-aside', message: damage.describeSettingAside(this.#path, folders) };
  }
}

/** Builds on the store. If `start` is what meets damage, it gets a second try, which sets the file aside. */
export function startOnStore<T>(path: string, options: StoreOptions, start: (store: Store) => T): T {
  for (let retried = false; ; retried = true) {
    const store = new Store(path, options);
    try {
      return start(store);
    } catch (error) {
      store.close();
      if (retried || faultOf(error) !== 'damaged') throw error;
    }
  }
}
