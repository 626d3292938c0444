import { inTransaction, type Database } from '../sqlite/database.ts';

/** The folders that the user added, oldest first. */
export function listFolders(database: Database): string[] {
  return database.prepare<[], string>('SELECT path FROM model_folders ORDER BY rowid').pluck().all();
}

export function saveFolder(database: Database, path: string): void {
  database.prepare('INSERT OR IGNORE INTO model_folders (path) VALUES (?)').run(path);
}

/** False if there was no such folder. */
export function deleteFolder(database: Database, path: string): boolean {
  return database.prepare('DELETE FROM model_folders WHERE path = ?').run(path).changes > 0;
}

/** The models that the user removed, and that a scan must not bring back. */
export function listHidden(database: Database): Set<string> {
  return new Set(database.prepare<[], string>('SELECT identity FROM hidden_models').pluck().all());
}

export function saveHidden(database: Database, identity: string): void {
  database.prepare('INSERT OR IGNORE INTO hidden_models (identity) VALUES (?)').run(identity);
}

export function deleteHidden(database: Database, identity: string): void {
  database.prepare('DELETE FROM hidden_models WHERE identity = ?').run(identity);
}

/** The found models among them leave the Trash too, where they are the entries without a row. */
export function clearHidden(database: Database): void {
  inTransaction(database, () => {
    database.exec('DELETE FROM hidden_models');
    database.exec(
      `DELETE FROM trash WHERE kind = 'model' AND json_valid(record) AND record -> 'row' IS NULL`,
    );
  });
}
