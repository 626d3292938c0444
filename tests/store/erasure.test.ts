import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { textOf, textParts } from '../../contract/parts.ts';
import { insertAttachment } from '../../main/store/tables/attachments.ts';
import { setDeleted } from '../../main/store/tables/works.ts';
import { isRewriteDue } from '../../main/store/tables/erasure.ts';
import { storeChat } from '../workspace/chats/support.ts';
import { openHome } from '../faults/support/fixtures.ts';
import { temporaryHome } from '../support/home.ts';

const ERASED = ['Title qzerased', 'Said qzerased', 'Thought qzerased', 'File qzerased'];
/** Only the index has it in lower case. It begins as no other word does, so the index spells it out. */
const INDEXED = 'jxindexed';
const KEPT = 'Said and kept';

/** Another process reads the bytes: on POSIX, closing a file drops this one's locks on it. */
function foundIn(home: string) {
  const script = `for (const name of process.argv.slice(1)) if (fs.existsSync(name)) process.stdout.write(fs.readFileSync(name))`;
  const files = ['gesso.db', 'gesso.db-wal'].map((name) => join(home, name));
  const bytes = execFileSync(process.execPath, ['-e', script, ...files], { maxBuffer: Infinity });
  return [...ERASED, INDEXED, KEPT].filter((text) => bytes.includes(text));
}

/** Stores and indexes two chats, and deletes one long ago. */
async function fill({ database, chats }) {
  const [title, content, reasoning, text] = ERASED;
  const file = { id: 'file', name: 'a.txt', bytes: 1, pages: null, notes: [] };
  insertAttachment(database, file, text.repeat(1000));
  const turns = [
    { parts: [{ type: 'file', ...file }, ...textParts(`${content} ${INDEXED.toUpperCase()}`)] },
    { parts: textParts(content, reasoning) },
  ];
  const { id } = storeChat(database, turns, title);
  // With more beside it, FTS5 has no reason of its own to merge the index.
  storeChat(database, [KEPT, ...Array(60).fill('More')]);
  expect(await chats.search.find(INDEXED)).toHaveLength(1);
  setDeleted(database, 'chats', id, 1);
}

test('a chat that is erased now leaves the file, its log and the index while Gesso is still open', async () => {
  const home = temporaryHome();
  const services = openHome(home);
  await fill(services);
  // A long history, whose index takes several steps to merge.
  const words = (seed: number) => Array.from({ length: 2000 }, (_, index) => `w${seed}x${index}`).join(' ');
  storeChat(
    services.database,
    Array.from({ length: 40 }, (_, seed) => words(seed)),
  );
  await services.chats.search.find('w1x1');
  services.trash.list.refresh();
  await services.trash.erase(services.trash.list.value);
  expect(foundIn(home)).toEqual([KEPT]);
  expect(await services.chats.search.find('kept')).toHaveLength(1);
});

test('an erased chat leaves the file and its log at once, and the index when the last process closes', async () => {
  const home = temporaryHome();
  const first = openHome(home);
  await fill(first);
  expect(foundIn(home)).toEqual([...ERASED, INDEXED, KEPT]);

  const second = openHome(home);
  expect(foundIn(home)).toEqual([INDEXED, KEPT]);
  await second.close();
  expect(isRewriteDue(first.database)).toBe(true);
  await first.close();
  expect(foundIn(home)).toEqual([KEPT]);

  const { chats, database } = openHome(home);
  expect([(await chats.search.find('kept')).length, isRewriteDue(database)]).toEqual([1, false]);
  expect(textOf(chats.get(chats.list.value[0].id).messages[0].parts)).toBe(KEPT);
});

test('so do the pieces of it that were left in free pages without being overwritten', async () => {
  const home = temporaryHome();
  const older = openHome(home);
  await fill(older);
  older.database.pragma('secure_delete = OFF');
  older.database.exec(`UPDATE attachments SET text = ''`);
  await older.close();

  const { close } = openHome(home);
  expect(foundIn(home)).toContain('File qzerased');
  await close();
  expect(foundIn(home)).toEqual([KEPT]);
});
