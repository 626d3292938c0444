import Sqlite from 'better-sqlite3';
import { readTables } from './schema.ts';

/**
 * SQLite does not notice when the last page of a long value is zeroed. That page holds over 3,500 bytes of the row,
 * so some text then ends in at least this many zeros.
 */
const ZEROED_TAIL = 1024;

export function corruption(finding: string): Error {
  return new Sqlite.SqliteError(finding, 'SQLITE_CORRUPT');
}

/** Reads the whole database, and throws if it is damaged. */
export function checkIntegrity(database: Sqlite.Database): void {
  const finding = String(database.pragma('integrity_check(1)', { simple: true }));
  if (finding !== 'ok') throw corruption(finding);
  for (const table of readTables(database)) {
    const zeroed = table.columns
      .filter(({ type }) => type === 'TEXT')
      .map(
        ({ name }) =>
          `octet_length("${name}") >= ${ZEROED_TAIL}
           AND substr(CAST("${name}" AS BLOB), -${ZEROED_TAIL}) = zeroblob(${ZEROED_TAIL})`,
      );
    if (
      zeroed.length > 0 &&
      database.prepare(`SELECT 1 FROM "${table.name}" WHERE ${zeroed.join(' OR ')}`).get()
    )
      throw corruption(`a text in ${table.name} ends in a page of zeros`);
  }
}
