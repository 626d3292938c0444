import type Sqlite from 'better-sqlite3';
import { messageOf } from '../../support/errors.ts';

/** What can go wrong with a database through no fault of a query, by the codes of SQLite and of the system. */
const FAULTS = {
  damaged: /^SQLITE_(NOTADB|CORRUPT)/,
  full: /^(SQLITE_FULL|SQLITE_IOERR_SHMSIZE|ENOSPC|EDQUOT)$/,
  unwritable: /^(SQLITE_(CANTOPEN|READONLY|PERM)|EACCES|EPERM|EROFS)/,
  failing: /^(SQLITE_IOERR|EIO)/,
  busy: /^SQLITE_BUSY/,
};

export type Fault = keyof typeof FAULTS;

/** Each continues a sentence that has named the file. */
const EXPLANATIONS: Record<Fault, string> = {
  damaged: 'it is damaged, or is not a database.',
  full: 'the disk that holds it is full. Free some space and try again.',
  unwritable: 'it is readonly. Check the permissions of its folder too, or set GESSO_HOME to another folder.',
  failing: 'its disk could not be read or written. Check that the disk is connected, and has room.',
  busy: 'another program has kept it locked for seconds. Wait for that to finish, and try again.',
};

/** Looks through the errors that one was wrapped in. */
export function faultOf(error: unknown): Fault | undefined {
  if (!(error instanceof Error)) return undefined;
  // SQLite has no code of its own for a header whose schema format is garbled.
  if (error.message === 'unsupported file format') return 'damaged';
  const code = 'code' in error ? String(error.code) : '';
  return (Object.keys(FAULTS) as Fault[]).find((fault) => FAULTS[fault].test(code)) ?? faultOf(error.cause);
}

export function explain(error: unknown): string {
  const fault = faultOf(error);
  return fault ? EXPLANATIONS[fault] : messageOf(error);
}

type Translate = (error: unknown) => unknown;

const translators = new WeakMap<Sqlite.Database, Translate>();

/** From here on, whatever a statement throws passes through `translate`. SQLite has no hook for its errors. */
export function translateErrors(database: Sqlite.Database, translate: Translate): void {
  translators.set(database, translate);
  const intercept = (target: object, name: string, onResult?: (result: object) => void): void => {
    const method = Reflect.get(target, name) as (...input: unknown[]) => object;
    Reflect.set(target, name, (...input: unknown[]) => {
      const result = translating(database, () => method.apply(target, input));
      onResult?.(result);
      return result;
    });
  };
  intercept(database, 'exec');
  intercept(database, 'prepare', (statement) => {
    for (const name of ['run', 'get', 'all']) intercept(statement, name);
    intercept(statement, 'iterate', (rows) => intercept(rows, 'next'));
  });
}

/** The same for work that has statements of its own, as a transaction has. */
export function translating<T>(database: Sqlite.Database, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw translators.get(database)?.(error) ?? error;
  }
}
