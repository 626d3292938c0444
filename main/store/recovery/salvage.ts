import type { Statement } from 'better-sqlite3';
import { MIGRATIONS } from '../format/migrations.ts';
import { refuseNewer } from '../format/open.ts';
import type { Database } from '../sqlite/database.ts';
import { isRowid, keyOf, type Table } from '../sqlite/schema.ts';
import { CUT_MARK, listLeaves, readCells, walkTree, type Cell, type Value } from './b-trees.ts';
import { listFormats, type Format, type Layout } from './formats.ts';
import { PAGE_SIZE, type Pages } from './pages.ts';

/** Triggers fill it again as the messages are stored, and the search index is then built from it. */
export const DERIVED_TABLE = 'search_entries';

const MAGIC = 'SQLite format 3\0';
/** The columns of sqlite_schema: type, name, table, root page and SQL. */
const SCHEMA_SHAPE = /^TTTI[TN]$/;

/** What is known of a table that may have lost rows. */
export interface Harm {
  /** The keys of all the rows that it had, if the index of its primary key could be read. */
  keys?: Set<string>;
  /** The keys of the rows whose end is lost. */
  torn: Set<string>;
}

export function keyText(values: unknown[]): string {
  return JSON.stringify(values.map(String));
}

/** Copies the readable rows of a damaged file into an empty database, in the format that the file had. */
export class Salvage {
  /** How many rows were copied. */
  rows = 0;
  readonly #pages: Pages;
  readonly #target: Database;
  readonly #format: Format;
  readonly #roots = new Map<Value, number>();
  readonly #isSchemaWhole: boolean;
  readonly #harms = new Map<string, Harm>();
  readonly #inserts = new Map<string, Statement>();

  /** Call it inside a transaction, with foreign keys off. */
  constructor(pages: Pages, target: Database) {
    this.#pages = pages;
    this.#target = target;
    const leaves = listLeaves(pages);
    const schemaTree = walkTree(pages, 1, 'table');
    const shapes = new Set<string>();
    const statements = new Set<unknown>();
    for (const page of new Set([...schemaTree.found, ...leaves])) {
      for (const cell of readCells(pages, page).filter((one) => one !== undefined)) {
        shapes.add(cell.shape);
        if (!SCHEMA_SHAPE.test(cell.shape)) continue;
        const [, name = null, , root, sql] = cell.read().values;
        if (!this.#roots.has(name)) this.#roots.set(name, Number(root));
        statements.add(sql);
      }
    }
    this.#format = guessFormat(pages, shapes, statements);
    this.#isSchemaWhole = schemaTree.isWhole && this.#format.statements.isSubsetOf(statements);
    target.exec(MIGRATIONS.slice(0, this.#format.number).join(''));
    target.pragma(`user_version = ${this.#format.number}`);

    const orphans = new Set(leaves);
    for (const table of this.#format.tables) for (const page of this.#copyTree(table)) orphans.delete(page);
    this.#adopt(orphans);
  }

  /** Undefined if the table is known to have lost nothing. */
  harmTo(table: string): Harm | undefined {
    const isUnknown = !this.#isSchemaWhole && !this.#format.tables.some(({ name }) => name === table);
    return this.#harms.get(table) ?? (isUnknown ? { torn: new Set() } : undefined);
  }

  /** Each entry ends with its row's rowid. Undefined unless the whole index can be read, and is up to date. */
  readIndex(name: string): Value[][] | undefined {
    const { found, isWhole } = walkTree(this.#pages, this.#roots.get(name) ?? 0, 'index');
    if (!isWhole || this.#pages.hasStalePages) return undefined;
    const entries = found.flatMap((page) => readCells(this.#pages, page)).map((cell) => cell?.read());
    return entries.every((entry) => entry?.isTorn === false)
      ? entries.map((entry) => entry?.values ?? [])
      : undefined;
  }

  /** Returns the pages that proved to be the table's. */
  #copyTree(table: Layout): number[] {
    const tree = walkTree(this.#pages, this.#roots.get(table.name) ?? 0, 'table');
    if (table.name === DERIVED_TABLE) return [];
    const harm: Harm = { keys: this.#readKeys(table), torn: new Set() };
    const before = this.rows;
    let isWhole = tree.isWhole && !this.#pages.hasStalePages;
    const own = tree.found.filter((page) => {
      const cells = readCells(this.#pages, page);
      const fitting = fit(cells, table);
      for (const cell of fitting) if (!this.#copyRow(table, cell, harm)) isWhole = false;
      if (fitting.length < cells.length) isWhole = false;
      return fitting.length > 0;
    });
    if (!isWhole || harm.torn.size > 0 || this.rows - before < (harm.keys?.size ?? 0))
      this.#harms.set(table.name, harm);
    return own;
  }

  #readKeys(table: Table): Set<string> | undefined {
    const index = this.#target
      .prepare<[string], string>(`SELECT name FROM pragma_index_list(?) WHERE origin = 'pk'`)
      .pluck()
      .get(table.name);
    const entries = index === undefined ? undefined : this.readIndex(index);
    return entries && new Set(entries.map((entry) => keyText(entry.slice(0, -1))));
  }

  /** Gives the pages that no tree leads to to the harmed tables whose rows they look like. */
  #adopt(orphans: Set<number>): void {
    const harmed = this.#format.tables.filter(({ name }) => this.#harms.has(name));
    const adopted = new Set<Layout>();
    const candidatesOf = (page: number): Layout[] => {
      const cells = readCells(this.#pages, page);
      return harmed.filter((table) => fit(cells, table).length > cells.length / 2);
    };
    // The unmistakable pages go first, since their rows are the parents that tell the others apart.
    const { plain = [], ambiguous = [] } = Object.groupBy(orphans, (page) =>
      candidatesOf(page).length > 1 ? 'ambiguous' : 'plain',
    );
    for (const page of [...plain, ...ambiguous]) {
      const cells = readCells(this.#pages, page);
      const candidates = candidatesOf(page);
      const score = (table: Layout): number =>
        this.#likelihood(table, fit(cells, table)) - Number(adopted.has(table)) / 2;
      // Among equals, tables have their first pages in the order of their making.
      const [table] = candidates.length > 1 ? candidates.sort((a, b) => score(b) - score(a)) : candidates;
      const harm = table && this.#harms.get(table.name);
      if (!harm) continue;
      adopted.add(table);
      // A page that no tree leads to may be an old one, whose rows were deleted long ago.
      for (const cell of fit(cells, table)) this.#copyRow(table, cell, harm, harm.keys);
    }
  }

  /** 1 if the table's index or a parent vouches for one of the rows, -1 if they could and do not, and else 0. */
  #likelihood(table: Layout, cells: Cell[]): number {
    const rows = cells.map((cell) => toRow(table, cell));
    const keys = this.#harms.get(table.name)?.keys;
    if (keys) return rows.some(({ key }) => keys.has(key)) ? 1 : -1;
    const link = this.#target
      .prepare<[string], Record<'table' | 'from' | 'to', string>>('SELECT * FROM pragma_foreign_key_list(?)')
      .get(table.name);
    if (!link) return 0;
    const parent = this.#target.prepare(`SELECT 1 FROM "${link.table}" WHERE "${link.to}" = ?`);
    const column = table.columns.findIndex(({ name }) => name === link.from);
    return rows.some(({ values }) => parent.get(values[column] ?? null)) ? 1 : -1;
  }

  /** Keeps the rowid, by which messages and runs are ordered. False if the row is refused, as a second copy is. */
  #copyRow(table: Layout, cell: Cell, harm: Harm, wanted?: Set<string>): boolean {
    const { values, key, isTorn } = toRow(table, cell);
    if (wanted?.has(key) === false) return false;
    // Without its key, or that of its parent, a row belongs nowhere.
    const cut = table.columns[isTorn ? values.findIndex((value) => String(value).endsWith(CUT_MARK)) : -1];
    if (cut && (cut.pk > 0 || cut.name.endsWith('_id'))) return false;
    const names = table.columns.slice(0, values.length).map(({ name }) => `"${name}"`);
    const sql = `INSERT OR IGNORE INTO "${table.name}" (rowid, ${names.join()}) VALUES (?${',?'.repeat(names.length)})`;
    const insert = this.#inserts.get(sql) ?? this.#target.prepare(sql);
    this.#inserts.set(sql, insert);
    if (insert.run(cell.rowid, values).changes === 0) return false;
    if (isTorn) harm.torn.add(key);
    this.rows++;
    return true;
  }
}

function fit(cells: (Cell | undefined)[], table: Layout): Cell[] {
  return cells.filter((cell): cell is Cell => cell !== undefined && table.shapes.test(cell.shape));
}

function toRow(table: Table, cell: Cell): { values: Value[]; key: string; isTorn: boolean } {
  const { values: stored, isTorn } = cell.read();
  const values = table.columns
    .slice(0, stored.length)
    .map((column, index) => (isRowid(table, column) ? cell.rowid : (stored[index] ?? null)));
  const key = keyOf(table.columns).map(
    (name) => values[table.columns.findIndex((column) => column.name === name)],
  );
  return { values, key: keyText(key), isTorn };
}

/**
 * The format that explains the most of what was found. Among equals it is the header's, or else the oldest: a
 * migration that runs twice does less harm than one that never runs.
 */
function guessFormat(pages: Pages, shapes: Set<string>, statements: Set<unknown>): Format {
  const header = pages.read(1);
  const isHeaderSound = header.toString('latin1', 0, 16) === MAGIC && header.readUInt16BE(16) === PAGE_SIZE;
  const stated = isHeaderSound ? header.readInt32BE(60) : 0;
  refuseNewer(stated);
  const score = (format: Format): number =>
    format.statements.intersection(statements).size +
    [...shapes].filter((shape) => format.tables.some((table) => table.shapes.test(shape))).length +
    Number(format.number === stated) / 2;
  return listFormats().reduce((best, format) => (score(format) > score(best) ? format : best));
}
