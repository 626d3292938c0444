import type { Preferences } from '../../contract/app.ts';
import { withChange, type LoadChange } from '../../contract/load-options.ts';
import type { Database } from '../store/sqlite/database.ts';
import { readPreferences, writePreferences } from '../store/tables/preferences.ts';
import { Polled } from '../support/polled.ts';

/** The user's choices that outlast a chat. */
export class UserPreferences {
  readonly current: Polled<Preferences>;
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    this.current = new Polled(() => readPreferences(database));
  }

  /** Replaces each preference that is given, whole. */
  update(changes: Partial<Preferences>): void {
    writePreferences(this.#database, changes);
    this.current.refresh();
  }

  /** Changes some of the load options of all models, and leaves the rest. */
  changeLoad(change: LoadChange): void {
    this.update({ load: withChange(readPreferences(this.#database).load, change) });
  }
}
