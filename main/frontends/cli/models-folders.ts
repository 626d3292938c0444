import type { Command } from 'commander';
import { formatCount } from '../../../contract/format.ts';
import { FOUND_IN_TITLES, type Disk } from '../../../contract/model-folders.ts';
import type { Finder } from '../../models/disk/finder.ts';
import { tabulate } from './table.ts';
import { withServices } from './with-services.ts';

function show({ folders, hidden }: Disk): void {
  const rows = folders.map(({ path, foundIn, models }) => [path, FOUND_IN_TITLES[foundIn], String(models)]);
  if (rows.length > 0) process.stdout.write(tabulate([['FOLDER', 'OF', 'MODELS'], ...rows]));
  else process.stderr.write('No folder is searched. Add one with `gesso models add-folder`.\n');
  const notes = folders.flatMap(({ problems, leftOut }) => [
    ...problems,
    ...leftOut.map((why) => `Left out: ${why}`),
  ]);
  if (hidden > 0) notes.push(`Hidden: ${formatCount(hidden, 'model')}, until \`gesso models unhide\`.`);
  process.stderr.write(tabulate(notes.map((note) => [note])));
}

export function addFolderCommands(models: Command): void {
  const report = (disk: Disk): void => {
    if (models.opts<{ json?: true }>().json) process.stdout.write(`${JSON.stringify(disk)}\n`);
    else show(disk);
  };
  const after = (change: (finder: Finder) => Promise<unknown>): Promise<void> =>
    withServices(async ({ library: { finder } }) => {
      await change(finder);
      report(finder.status.value);
    });

  models
    .command('folders')
    .description('list the folders that are searched for models, and what was left out; takes --json')
    .action(() => after((finder) => finder.scan()));
  models
    .command('add-folder')
    .description('search a folder for models from now on, and use them where they lie')
    .argument('<path>')
    .action((path: string) => after((finder) => finder.addFolder(path)));
  models
    .command('remove-folder')
    .description('stop searching a folder; its files are untouched')
    .argument('<path>')
    .action((path: string) => after((finder) => finder.removeFolder(path)));
  models
    .command('unhide')
    .description('list again the found models that `gesso rm` took off the list')
    .action(() => after((finder) => finder.showHidden()));
}
