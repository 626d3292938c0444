import { realpathSync, statSync } from 'node:fs';
import type { Disk } from '../../../contract/model-folders.ts';
import type { Database } from '../../store/sqlite/database.ts';
import * as store from '../../store/tables/model-folders.ts';
import { Live } from '../../support/live.ts';
import { privateFolder } from '../ownership.ts';
import { expandPath, unquote } from '../../support/paths.ts';

const RESCAN_MS = 30_000;

interface FinderOptions {
  database: Database;
  /** Gesso's own models folder, which is searched only if it is a link. */
  folder: string;
  onChange: () => void;
}

/** Finds the models in other apps' folders and in the user's. It only ever reads them. */
export class Finder {
  readonly status = new Live<Disk>({ scanning: false, folders: [], hidden: 0 });
  readonly #options: FinderOptions;
  readonly #closing = new AbortController();
  #running: Promise<unknown> = Promise.resolve();
  #waiting: Promise<void> | undefined;

  constructor(options: FinderOptions) {
    this.#options = options;
  }

  /** Resolves when a scan that began after this call has ended. Calls that come during one share the next. */
  scan(): Promise<void> {
    this.#waiting ??= this.#running.then(() => {
      this.#waiting = undefined;
      return this.#scan();
    });
    this.#running = this.#waiting.catch(() => undefined);
    return this.#waiting;
  }

  /** Scans now and then, for a front end that cannot say when its user has come back. Returns what stops it. */
  follow(onError: (error: unknown) => void): () => void {
    const timer = setInterval(() => void this.scan().catch(onError), RESCAN_MS).unref();
    return () => {
      clearInterval(timer);
    };
  }

  /** Returns the folder's path, once its models are listed. */
  async addFolder(given: string): Promise<string> {
    if (unquote(given) === '') throw new Error('No folder was named.');
    const path = expandPath(unquote(given));
    const status = statSync(path, { throwIfNoEntry: false });
    if (!status) throw new Error(`${path} does not exist. Check the path.`);
    if (!status.isDirectory()) throw new Error(`${path} is a file. Choose the folder that holds it.`);
    if (realpathSync.native(path) === privateFolder(this.#options.folder)) {
      throw new Error(`${path} is Gesso’s own folder, whose models are listed already.`);
    }
    store.saveFolder(this.#options.database, path);
    await this.scan();
    return path;
  }

  /** Its models leave the list, and have their names and settings again if it is added back. */
  async removeFolder(given: string): Promise<string> {
    const path = expandPath(unquote(given));
    if (!store.deleteFolder(this.#options.database, path)) {
      throw new Error(`${path} is not a folder that you added.`);
    }
    await this.scan();
    return path;
  }

  async showHidden(): Promise<void> {
    store.clearHidden(this.#options.database);
    await this.scan();
  }

  /** A scan under way touches the database no more. It is not waited for, since a drive may never answer. */
  close(): void {
    this.#closing.abort();
  }

  async #scan(): Promise<void> {
    const { signal } = this.#closing;
    let result = {};
    this.status.set({ ...this.status.value, scanning: true });
    try {
      const { scan } = await import('./scan.ts');
      result = await scan({ ...this.#options, signal });
      this.#options.onChange();
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      this.status.set({ ...this.status.value, ...result, scanning: false });
    }
  }
}
