import Sqlite from 'better-sqlite3';
import type { Database } from '../sqlite/database.ts';
import { corruption } from '../sqlite/integrity.ts';
import { MIGRATIONS } from '../format/migrations.ts';
import { isRowid, readTables, type Column, type Table } from '../sqlite/schema.ts';

// What each format's database looks like, learnt by running its migrations. So recovery needs no list of tables.

export interface Layout extends Table {
  /** Matches the shapes of this table's rows, including those written before it gained its later columns. */
  shapes: RegExp;
}

export interface Format {
  number: number;
  tables: Layout[];
  /** The SQL of its tables, indexes and triggers. */
  statements: Set<unknown>;
}

const LETTERS: Partial<Record<string, string>> = { INTEGER: 'I', REAL: 'IF', TEXT: 'T', BLOB: 'B' };

/** Oldest first. */
export function listFormats(): Format[] {
  const database = new Sqlite(':memory:');
  const shapes = new Map<string, Set<string>>();
  const formats = MIGRATIONS.map((migration, index): Format => {
    database.exec(migration);
    const tables = readTables(database).map((table) => {
      const shape = table.columns.map((column) => patternOf(table, column)).join('');
      // Adding a column leaves older rows short, but dropping one rewrites them all.
      const older = [...(shapes.get(table.name) ?? [])].filter((other) => shape.startsWith(other));
      const known = new Set([...older, shape]);
      shapes.set(table.name, known);
      return { ...table, shapes: new RegExp(`^(${[...known].join('|')})$`) };
    });
    const statements = new Set(
      database.prepare('SELECT sql FROM sqlite_schema WHERE sql NOT NULL').pluck().all(),
    );
    return { number: index + 1, tables, statements };
  });
  database.close();
  return formats;
}

/** Throws if the tables are not those of the format that the header names, which SQLite cannot know. */
export function checkFormat(database: Database): void {
  const format = Number(database.pragma('user_version', { simple: true }));
  const actual = readTables(database);
  const expected = tablesOf(Math.max(format, 0));
  const known = format === MIGRATIONS.length ? expected : tablesOf(MIGRATIONS.length);
  const columnsOf = (tables: Table[], name: string): string | undefined =>
    tables
      .find((table) => table.name === name)
      ?.columns.map((column) => column.name)
      .join();
  for (const { name } of known) {
    if (format < 0 || columnsOf(actual, name) !== columnsOf(expected, name))
      throw corruption(`its table ${name} is not that of format ${format}`);
  }
}

function tablesOf(format: number): Table[] {
  const database = new Sqlite(':memory:').exec(MIGRATIONS.slice(0, format).join(''));
  const tables = readTables(database);
  database.close();
  return tables;
}

function patternOf(table: Table, column: Column): string {
  // The rowid is stored beside the record, which has a null in its place.
  if (isRowid(table, column)) return 'N';
  return `[${LETTERS[column.type] ?? 'IFTB'}${column.notnull || column.pk ? '' : 'N'}]`;
}
