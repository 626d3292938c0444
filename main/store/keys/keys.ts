import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { formatCount } from '../../../contract/format.ts';
import type { Log } from '../../activity/log.ts';
import { messageOf } from '../../support/errors.ts';
import type { Database } from '../sqlite/database.ts';
import { explain } from '../sqlite/failures.ts';
import { writeDurably } from '../sqlite/files.ts';
import { jsonText } from '../sqlite/json.ts';
import { askKeychain, isKeychainOff } from './keychain.ts';
import { lockFile } from '../sqlite/lock.ts';

// The keys of the API, the hub and remote engines. The database holds only their names. A key is saved in keys.json,
// so that saving waits for no locked store, and `settleKeys` then moves it to the system's credential store.

const FILE = 'keys.json';
const LOCK_WAIT_MS = 5000;

/** An entry of the credential store. Its id is new at each save, so what it holds never changes. */
const placeSchema = z.object({ id: z.string(), folder: z.string() });
type Place = z.infer<typeof placeSchema>;

const ledgerSchema = z.object({
  keys: z.record(z.string(), z.union([placeSchema, z.object({ id: z.string(), secret: z.string() })])),
  /** Entries that have yet to be deleted from the credential store. */
  discarded: z.array(placeSchema),
  /** Whether a key was saved or removed since the credential store was last tried. */
  changed: z.boolean(),
  /** Why that try failed. */
  problem: z.string().optional(),
});
type Ledger = z.infer<typeof ledgerSchema>;
type Entry = Ledger['keys'][string];

/** What this process has read from the credential store, so that a request need not ask again. */
const known = new Map<string, Promise<string>>();

const folderOf = (database: Database): string => realpathSync(dirname(database.name));
const accountOf = ({ id, folder }: Place): string => `${id} of ${folder}`;

export function hasKey(database: Database, name: string): boolean {
  return name in readLedger(folderOf(database)).keys;
}

/** It is on the disk when this returns. */
export function saveKey(database: Database, name: string, secret: string): void {
  changeLedger(folderOf(database), (ledger) => {
    replace(ledger, name, { id: randomUUID(), secret });
    ledger.changed = true;
  });
}

/** Returns the key's name, for the remote's row. The name has a space, which no key has. */
export function saveRemoteKey(database: Database, secret: string): string {
  const name = `remote ${randomUUID()}`;
  saveKey(database, name, secret);
  return name;
}

export function removeKey(database: Database, name: string): void {
  if (database.memory || !hasKey(database, name)) return;
  changeLedger(folderOf(database), (ledger) => {
    replace(ledger, name, undefined);
    ledger.changed = true;
  });
}

/** Throws unless the key can be read. `owner` is what the error calls the key's owner. */
export async function readKey(
  database: Database,
  name: string,
  { owner = 'this engine', signal }: { owner?: string; signal?: AbortSignal } = {},
): Promise<string> {
  const folder = folderOf(database);
  const entry = readLedger(folder).keys[name];
  if (!entry)
    throw new Error(`The key of ${owner} is missing from ${join(folder, FILE)}. Give it a key again.`);
  return secretOf(entry, signal).catch((cause: unknown) => {
    throw new Error(
      `The key of ${owner} cannot be read from the system's credential store (${messageOf(cause)}). Unlock the store and try again, or give it a key again.`,
      { cause },
    );
  });
}

/** Where the keys are, for `gesso doctor`. */
export function describeKeys(database: Database): string {
  const folder = folderOf(database);
  const { keys, problem } = readLedger(folder);
  const inFile = Object.values(keys).filter((entry) => 'secret' in entry).length;
  const inStore = Object.keys(keys).length - inFile;
  const reason = isKeychainOff() ? 'GESSO_KEYCHAIN is off' : problem;
  const places = [
    inStore > 0 && `${formatCount(inStore, 'key')} in the system's credential store`,
    inFile > 0 && `${formatCount(inFile, 'key')} in ${join(folder, FILE)}${reason ? ` (${reason})` : ''}`,
  ];
  return places.filter(Boolean).join('; ') || 'none saved';
}

/**
 * Brings the credential store up to date with keys.json. Unless asked to `retry`, it leaves alone a store that has
 * refused the same work before. A key that the store does not take stays where it is.
 */
export async function settleKeys(
  database: Database,
  log: Log,
  { retry, signal }: { retry: boolean; signal: AbortSignal },
): Promise<void> {
  if (isKeychainOff()) return;
  const folder = folderOf(database);
  const { keys, discarded, changed, problem: earlier } = readLedger(folder);
  const astray = Object.entries(keys).filter(([, entry]) => !('folder' in entry && entry.folder === folder));
  if (astray.length + discarded.length === 0 || (earlier !== undefined && !changed && !retry)) return;
  changeLedger(folder, (ledger) => (ledger.changed = false));
  let problem: string | undefined;
  const attempt = (work: Promise<void>): Promise<unknown> =>
    work.catch((error: unknown) => (problem ??= messageOf(error)));
  for (const [name, entry] of astray) await attempt(moveToKeychain(folder, name, entry, signal));
  for (const place of readLedger(folder).discarded) await attempt(deleteFromKeychain(folder, place, signal));
  changeLedger(folder, (ledger) => (ledger.problem = problem));
  if (problem === undefined) {
    if (astray.length > 0) log.info(`Keys are kept in the system's credential store.`);
  } else if (changed || problem !== earlier) {
    log.warn(`The system's credential store could not be used. Saved: ${describeKeys(database)}.`);
  }
}

/** Also gives a data folder that was moved or copied entries of its own, so that two folders never share one. */
async function moveToKeychain(
  folder: string,
  name: string,
  entry: Entry,
  signal: AbortSignal,
): Promise<void> {
  const place = { id: entry.id, folder };
  const secret = await secretOf(entry, signal);
  await askKeychain({ action: 'write', account: accountOf(place), secret }, signal);
  known.set(accountOf(place), Promise.resolve(secret));
  changeLedger(folder, (ledger) => {
    const current = ledger.keys[name];
    if (current?.id !== entry.id) ledger.discarded.push(place);
    else if (!('folder' in current && current.folder === folder)) replace(ledger, name, place);
  });
}

async function deleteFromKeychain(folder: string, place: Place, signal: AbortSignal): Promise<void> {
  const ledgers = [folder, place.folder].map(readLedger);
  // The folder that this one was copied from may still use the entry.
  const isUsed = ledgers.some(({ keys }) =>
    Object.values(keys).some((entry) => 'folder' in entry && accountOf(entry) === accountOf(place)),
  );
  if (!isUsed) await askKeychain({ action: 'delete', account: accountOf(place) }, signal);
  changeLedger(folder, (ledger) => {
    ledger.discarded = ledger.discarded.filter((other) => accountOf(other) !== accountOf(place));
  });
}

async function secretOf(entry: Entry, signal?: AbortSignal): Promise<string> {
  if ('secret' in entry) return entry.secret;
  const account = accountOf(entry);
  const read = async (): Promise<string> => {
    const secret = await askKeychain({ action: 'read', account }, signal);
    if (secret === null) throw new Error('the key is no longer there');
    return secret;
  };
  const reading = known.get(account) ?? read();
  known.set(account, reading);
  reading.catch(() => known.delete(account));
  return reading;
}

function replace(ledger: Ledger, name: string, entry: Entry | undefined): void {
  const old = ledger.keys[name];
  if (old && 'folder' in old) ledger.discarded.push(old);
  if (entry) ledger.keys[name] = entry;
  else Reflect.deleteProperty(ledger.keys, name);
}

function readLedger(folder: string): Ledger {
  const path = join(folder, FILE);
  if (!existsSync(path)) return { keys: {}, discarded: [], changed: false };
  const { data } = jsonText.pipe(ledgerSchema).safeParse(readFileSync(path, 'utf8'));
  if (!data) throw new Error(`${path} is damaged. Delete it, and give Gesso your keys again.`);
  return data;
}

function changeLedger(folder: string, change: (ledger: Ledger) => unknown): void {
  const path = join(folder, FILE);
  const lock = lockFile(`${path}.lock`, 'exclusive', LOCK_WAIT_MS);
  if (!lock) throw new Error(`Cannot change ${path}: another Gesso keeps it locked. Try again.`);
  try {
    const ledger = readLedger(folder);
    change(ledger);
    try {
      writeDurably(path, `${JSON.stringify(ledger, null, 2)}\n`);
    } catch (cause) {
      throw new Error(`Cannot change ${path}: ${explain(cause)}`, { cause });
    }
  } finally {
    lock.release();
  }
}
