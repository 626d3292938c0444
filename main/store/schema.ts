import type Sqlite from 'better-sqlite3';

export interface Column {
  name: string;
  type: string;
  notnull: number;
  /** Its place in the primary key from 1, or 0. */
  pk: number;
}

export interface Table {
  name: string;
  columns: Column[];
}

/** The tables that Gesso writes itself, without SQLite's own and those of the full-text index, oldest first. */
export function readTables(database: Sqlite.Database): Table[] {
  return database
    .prepare<[], string>(
      `SELECT name FROM sqlite_schema
       WHERE name IN (SELECT name FROM pragma_table_list WHERE type = 'table') AND name NOT LIKE 'sqlite%'
       ORDER BY rowid`,
    )
    .pluck()
    .all()
    .map((name) => ({ name, columns: readColumns(database, name) }));
}

/** Empty if there is no such table. */
export function readColumns(database: Sqlite.Database, table: string): Column[] {
  return database.prepare<[string], Column>('SELECT * FROM pragma_table_info(?)').all(table);
}

export function keyOf(columns: Column[]): string[] {
  return columns.filter(({ pk }) => pk > 0).map(({ name }) => name);
}
