import { setImmediate as nextTurn } from 'node:timers/promises';
import { TRASH_MS, type Thing, type TrashItem } from '../../contract/trash.ts';
import type { Log } from '../activity/log.ts';
import { forgetPrompts } from '../engine/protocol/prompt-files.ts';
import type { Engine } from '../engine/supervisor/engine.ts';
import type { Remotes } from '../inference/remotes/remotes.ts';
import type { ModelLibrary } from '../models/library/library.ts';
import type { UserPreferences } from '../settings/preferences.ts';
import type { Presets } from '../settings/presets/presets.ts';
import type { Database } from '../store/sqlite/database.ts';
import { purgeAttachments } from '../store/tables/attachments.ts';
import { purgePictures } from '../store/tables/pictures.ts';
import { purgePresets } from '../store/tables/presets.ts';
import { isStored, listStored, purgeWorks } from '../store/tables/works.ts';
import { messageOf } from '../support/errors.ts';
import { Polled } from '../support/polled.ts';
import type { Canvases } from './canvases/canvases.ts';
import type { Chats } from './chats/chats.ts';
import * as store from '../store/tables/trash.ts';

/** The clock is read this often. One long timer would run late by as long as the computer had slept. */
const SWEEP_MS = 30_000;
/** How long a file that was attached and never sent is kept. */
const UNSENT_MS = 30 * 24 * 60 * 60 * 1000;

interface TrashOptions {
  library: ModelLibrary;
  remotes: Remotes;
  presets: Presets;
  preferences: UserPreferences;
  engine: Engine;
  database: Database;
  log: Log;
  promptCache: string;
  chats: Chats;
  canvases: Canvases;
}

/**
 * Deletes, restores and erases chats, canvases, presets, models and remote engines. All that it knows is in the
 * database, so each process that shares the folder has the same Trash, and whichever finds a thing due erases it.
 */
export class Trash {
  readonly list: Polled<TrashItem[]>;
  readonly #options: TrashOptions;
  readonly #timer: NodeJS.Timeout;
  #sweeping: Promise<void>;
  #lastWarning = '';
  #closed = false;

  constructor(options: TrashOptions) {
    this.#options = options;
    this.list = new Polled(() => store.listTrash(options.database));
    this.#sweeping = this.#sweep();
    this.#timer = setInterval(() => {
      this.#sweeping = this.#sweeping.then(() => this.#sweep());
    }, SWEEP_MS).unref();
  }

  /** Returns what the thing goes by in the Trash. */
  async remove({ kind, id }: Thing): Promise<Thing> {
    const { chats, canvases, presets, library, remotes } = this.#options;
    let trashId = id;
    if (kind === 'model') trashId = await library.trash(id);
    else if (kind === 'remote') trashId = remotes.remove(id);
    else ({ chat: chats, canvas: canvases, preset: presets })[kind].remove(id);
    this.#refresh();
    return { kind, id: trashId };
  }

  /** Returns the name that the thing has now. */
  restore(thing: Thing): string {
    const { chats, canvases, presets, library, remotes } = this.#options;
    const [item] = this.#find([thing]);
    if (!item) throw new Error('That is no longer in the Trash. It has been restored or erased.');
    const { kind, id } = item;
    let { name } = item;
    if (kind === 'chat' || kind === 'canvas') ({ chat: chats, canvas: canvases })[kind].restore(id);
    else name = { preset: presets, model: library, remote: remotes }[kind].restore(id);
    this.#refresh();
    return name;
  }

  /** Passes over a thing that is not in the Trash: another window may have restored it since it was listed. */
  async erase(things: Thing[]): Promise<void> {
    const failures = await this.#erase(this.#find(things));
    if (failures.length > 0) throw new Error(failures.join(' '));
  }

  kept(): string[] {
    return listStored(this.#options.database);
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#timer);
    await this.#sweeping;
  }

  #find(things: Thing[]): TrashItem[] {
    const wanted = new Set(things.map(({ kind, id }) => `${kind} ${id}`));
    return store.listTrash(this.#options.database).filter(({ kind, id }) => wanted.has(`${kind} ${id}`));
  }

  /** The chosen model and the default presets come and go with their models. */
  #refresh(): void {
    this.#options.preferences.current.refresh();
    this.#options.presets.list.refresh();
    this.list.refresh();
  }

  /** What fails is tried again at the next sweep, and is told once. */
  async #sweep(): Promise<void> {
    if (this.#closed) return;
    let warning: string;
    try {
      const due = store.listTrash(this.#options.database).filter(({ erasesAt }) => erasesAt <= Date.now());
      warning = (await this.#erase(due)).join(' ');
    } catch (error) {
      warning = `The Trash could not be cleared of what is due: ${messageOf(error)}`;
    }
    if (warning !== '' && warning !== this.#lastWarning) this.#options.log.warn(warning);
    this.#lastWarning = warning;
  }

  /** Returns what went wrong with files. One that cannot be deleted does not keep the rest from being erased. */
  async #erase(items: TrashItem[]): Promise<string[]> {
    const { database, library, log } = this.#options;
    const failures: string[] = [];
    // Models go first, since on a full disk their files make the room that the other writes need.
    for (const { id } of items.filter(({ kind }) => kind === 'model')) {
      try {
        for (const path of library.erase(id))
          log.warn(`${path} has been replaced or is in use, so it was not erased.`);
      } catch (error) {
        failures.push(messageOf(error));
      }
    }
    const others = items.filter(({ kind }) => kind !== 'model');
    if (others.length > 0) store.expire(database, others);
    this.#purge();
    this.list.refresh();
    failures.push(...(await this.#forgetPrompts()));
    if (items.some(({ kind }) => kind === 'chat')) await this.#forgetWords();
    return failures;
  }

  #purge(): void {
    const { database } = this.#options;
    const now = Date.now();
    purgeWorks(database, 'chats', now - TRASH_MS);
    purgeWorks(database, 'canvases', now - TRASH_MS);
    purgePresets(database, now - TRASH_MS);
    store.purgeRemotes(database, now - TRASH_MS);
    purgeAttachments(database, now - UNSENT_MS);
    purgePictures(database, now - UNSENT_MS);
  }

  /**
   * The prompt cache holds a chat's text, so it must not outlast the chat. Each sweep compares the two, which also
   * makes up for a crash, and for a chat that another process erased.
   */
  async #forgetPrompts(): Promise<string[]> {
    const { database, engine, promptCache } = this.#options;
    const isGone = (chatId: string): boolean => !isStored(database, 'chats', chatId);
    try {
      await engine.forget(isGone);
      forgetPrompts(promptCache, isGone);
      return [];
    } catch (error) {
      return [`The prompt cache may still hold deleted chats: ${messageOf(error)}`];
    }
  }

  /** In steps, since a long history takes seconds. If Gesso quits first, the rewrite of the database does the rest. */
  async #forgetWords(): Promise<void> {
    const steps = store.mergeSearchIndex(this.#options.database);
    while (!this.#closed && !steps.next().done) await nextTurn();
  }
}
