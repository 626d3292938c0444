import type Sqlite from 'better-sqlite3';

export interface Column {
  name: string;
  type: string;
  notnull: number;
  dflt_value: string | null;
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

/** The names of the primary key's columns, in its order. */
export function keyOf(columns: Column[]): string[] {
  return columns
    .filter(({ pk }) => pk > 0)
    .sort((a, b) => a.pk - b.pk)
    .map(({ name }) => name);
}

/** A lone INTEGER PRIMARY KEY is another name for the rowid. */
export function isRowid({ columns }: Table, column: Column): boolean {
  return column.pk > 0 && column.type === 'INTEGER' && keyOf(columns).length === 1;
}
