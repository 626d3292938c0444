import { existsSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import type { DataNotice } from '../../contract/data.ts';
import type { Log } from '../activity/log.ts';
import { Polled } from '../support/polled.ts';
import { MIGRATIONS } from './format/migrations.ts';
import { cannotOpen, closeUntouched, openCopy, openDatabase } from './format/open.ts';
import { wipeOldKeys } from './old-keys.ts';
import { checkFormat } from './recovery/formats.ts';
import { isLogBroken } from './recovery/pages.ts';
import { backUpRoutinely, isBackupDue, type BackupFailure } from './routine-backups.ts';
import { listBackups, removeDatabase } from './sqlite/backups.ts';
import type { Database } from './sqlite/database.ts';
import { explain, faultOf, translateErrors } from './sqlite/failures.ts';
import { filesOf, keepPrivate, sizeOf } from './sqlite/files.ts';
import { checkIntegrity, corruption } from './sqlite/integrity.ts';
import { lockFile, type Lock } from './sqlite/lock.ts';
import { isRewriteDue, rewrite } from './tables/erasure.ts';
import * as damage from './recovery/damage.ts';

/** How long the others get to leave, when several processes meet the same damage as they start. */
const LEAVE_MS = 1000;
/** A process that starts as another quits waits for the file to be rewritten, which a long history makes slow. */
const JOIN_MS = 30_000;
/** A database of up to this size is read through at the start. A larger one is, in the background, for each backup. */
const CHECKED_BYTES = 16 * 2 ** 20;
/** Every page size is a multiple of it. */
const SECTOR_BYTES = 512;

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
  /** The recovery that this process made as it started, if it made one. */
  recovery: DataNotice | undefined;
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
    damage.markSeen(this.#path);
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
    this.#examineIfAlone(0);
    try {
      return this.#join();
    } catch (error) {
      if (faultOf(error) !== 'damaged') throw error;
    }
    this.#examineIfAlone(LEAVE_MS, { thorough: true });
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

  #openChecked(): Database {
    // SQLite would take it for a new file, and delete its log.
    if (sizeOf(this.#path) === 0 || damage.hasReplacement(this.#path)) throw corruption('it is not in place');
    return this.#openFile(damage.isSuspect(this.#path));
  }

  /** A suspect file may be sound by now: the user may have put a backup in its place. */
  #openFile(thorough: boolean): Database {
    const database = openDatabase(this.#path, MIGRATIONS, thorough ? this.#check : undefined);
    if (thorough) damage.acquit(this.#path);
    return database;
  }

  readonly #check = (database: Database): void => {
    if (database.pragma('user_version', { simple: true }) === 0 && listBackups(this.#path).length > 0)
      throw corruption('it is blank');
    checkFormat(database);
    checkIntegrity(database);
  };

  /** The first process to open the database creates it, or checks it and rebuilds it if need be. */
  #examineIfAlone(waitMs: number, { thorough = false } = {}): void {
    const alone = this.#lock('exclusive', waitMs);
    if (!alone) return;
    try {
      if (!damage.hasReplacement(this.#path) && !this.#isSound(thorough)) this.#rebuild();
      const recovery = damage.replaceDamaged(this.#path);
      if (recovery) this.#log?.warn(recovery.message);
      this.recovery ??= recovery;
    } finally {
      alone.release();
    }
  }

  #isSound(thorough: boolean): boolean {
    const path = this.#path;
    const [size, hasLog] = [sizeOf(path), sizeOf(`${path}-wal`) > 0];
    // SQLite passes over all of these in silence.
    if (size < SECTOR_BYTES && (existsSync(path) || hasLog || listBackups(path).length > 0)) return false;
    if (hasLog ? isLogBroken(path) : size % SECTOR_BYTES !== 0) return false;
    try {
      this.#openFile(thorough || size <= CHECKED_BYTES || damage.isSuspect(path)).close();
      return true;
    } catch (error) {
      if (faultOf(error) === 'damaged') return false;
      // A first start that failed must not leave what would pass for an emptied database.
      if (size === 0 && sizeOf(path) === 0) removeDatabase(path);
      throw error;
    }
  }

  #rebuild(): void {
    try {
      damage.prepareReplacement(this.#path);
    } catch (cause) {
      throw new Error(`${this.#path} is damaged, and could not be rebuilt: ${explain(cause)}`, { cause });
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
      return { kind: 'damaged', message: damage.describeDamage(this.#path), details: [] };
    }
    return damage.readUnseen(this.#path);
  }
}

/** Builds on the store. If `start` is what meets damage, it gets a second try, which rebuilds the file. */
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
