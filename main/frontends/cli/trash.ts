import type { Command } from 'commander';
import { formatBytes, formatCount } from '../../../contract/format.ts';
import { bytesHeld, formatTimeLeft, type TrashItem } from '../../../contract/trash.ts';
import type { Services } from '../../services/services.ts';
import { print, tabulate } from './terminal.ts';
import { withServices, withServicesOnFullDisk } from './with-services.ts';

/** How many characters of an id are listed, and are enough to name a thing. */
const SHORT_ID = 8;

/** Follows the line that says what a command deleted. */
export const RESTORE_HINT = '`gesso trash restore` brings it back, for a day.\n';

export function addTrashCommand(program: Command): void {
  const trash = program
    .command('trash')
    .description('list, restore and erase deleted chats, canvases, presets, models and remote engines');
  trash
    .command('list', { isDefault: true })
    .description('list what is in the Trash, and when each will be erased')
    .option('--json', 'print them as a JSON array')
    .action(list);
  const things = ['[things...]', 'ids or names, as `gesso trash` lists them'] as const;
  const all = ['--all', 'everything in the Trash'] as const;
  trash
    .command('restore')
    .description('bring things back')
    .argument(...things)
    .option(...all)
    .action(restore);
  trash
    .command('erase')
    .description('erase things now, for good')
    .argument(...things)
    .option(...all)
    .action(erase);
}

function list({ json }: { json?: true }): Promise<void> {
  return withServicesOnFullDisk(({ trash }) => {
    const items = trash.list.value;
    const rows = items.map((item) => [
      item.id.slice(0, SHORT_ID),
      item.kind,
      item.bytes > 0 ? formatBytes(item.bytes) : '-',
      formatTimeLeft(item, Date.now()),
      item.name,
    ]);
    if (json) print(items);
    else if (items.length === 0) process.stderr.write('The Trash is empty.\n');
    else process.stdout.write(tabulate([['ID', 'KIND', 'SIZE', 'ERASED', 'NAME'], ...rows]));
  });
}

/** Throws unless each word names exactly one thing, so that a slip acts on nothing. */
function pick(items: TrashItem[], words: string[], { all }: { all?: true }): TrashItem[] {
  if (words.length > 0 === (all ?? false)) throw new Error('Give either ids or names, or --all.');
  if (all) return items;
  const picked = words.flatMap((word) => {
    const matches = items.filter(
      ({ id, name }) =>
        id === word || id.slice(0, SHORT_ID) === word || name.toLowerCase() === word.toLowerCase(),
    );
    if (matches.length === 1) return matches;
    if (matches.length === 0)
      throw new Error(`The Trash has no "${word}". \`gesso trash\` lists what it has.`);
    const ids = matches.map(({ id, kind }) => `${id} (${kind})`).join(', ');
    throw new Error(`The Trash has several things called "${word}". Give one of their ids: ${ids}.`);
  });
  return [...new Set(picked)];
}

function restore(words: string[], flags: { all?: true }): Promise<void> {
  return withServices(({ trash }) => {
    for (const item of pick(trash.list.value, words, flags)) {
      const name = trash.restore(item);
      const renaming = name === item.name ? '' : ` as ${name}, since its name was taken`;
      process.stdout.write(`Restored ${item.name}${renaming}.\n`);
    }
  });
}

function erase(words: string[], flags: { all?: true }): Promise<void> {
  async function work({ trash, database }: Services): Promise<void> {
    const items = pick(trash.list.value, words, flags);
    // On a full disk, the models' files go first, to make room for the database to open.
    if (database.memory) return trash.erase(items.filter(({ kind }) => kind === 'model'));
    await trash.erase(items);
    const held = bytesHeld(items) > 0 ? `, which held ${formatBytes(bytesHeld(items))}` : '';
    process.stdout.write(`Erased ${formatCount(items.length, 'item')}${held}.\n`);
  }
  return withServicesOnFullDisk(work, work);
}
