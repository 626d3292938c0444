import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { formatBytes, formatCompact, formatCount } from '../../../contract/format.ts';
import { FOUND_IN_TITLES, type Disk } from '../../../contract/model-folders.ts';
import { originOf, type DrafterKind, type Model, type ModelDrafter } from '../../../contract/models.ts';
import type { RemoteEngine } from '../../../contract/remotes.ts';
import { bytesHeld } from '../../../contract/trash.ts';
import { drafterOf } from '../../gguf/drafters-beside.ts';
import { projectorOf } from '../../gguf/projectors-beside.ts';
import type { Finder } from '../../models/disk/finder.ts';
import type { Services } from '../../services/services.ts';
import { addLoadCommands } from './models-load.ts';
import { transferReporter } from './progress.ts';
import { print, tabulate } from './terminal.ts';
import { withServices, withServicesOnFullDisk } from './with-services.ts';

type Listed = Model & { drafter: ModelDrafter };

const COLUMNS: [heading: string, cell: (model: Listed) => string][] = [
  ['NAME', (model) => model.name],
  ['FAMILY', (model) => (model.embeds ? 'embedding' : model.family)],
  ['SIZE', (model) => formatBytes(model.bytes)],
  ['PARAMETERS', (model) => formatCompact(model.parameters)],
  ['QUANTISATION', (model) => model.quantization],
  ['DRAFTER', drafterCell],
  ['SEES', (model) => seesCell(model.vision)],
  ['FROM', placeOf],
];

const DRAFTER_CELLS: Record<DrafterKind, string> = {
  mtp: 'MTP head',
  assistant: 'assistant',
  eagle3: 'EAGLE-3',
  dflash: 'DFlash',
  model: 'draft model',
};

/** A remote model's server may not say. */
function seesCell(vision: boolean | null): string {
  if (vision === null) return '?';
  return vision ? 'images' : '-';
}

function drafterCell({ drafter: { kind, path } }: Listed): string {
  return kind === null ? '-' : `${path === null ? 'own ' : ''}${DRAFTER_CELLS[kind]}`;
}

function placeOf(model: Model): string {
  if (model.foundIn && model.foundIn !== 'folder') return originOf(model);
  return model.source ?? (model.managed ? 'imported' : model.path);
}

function remoteRows({ url, models }: RemoteEngine): string[][] {
  return models.map(({ name, vision }) => [name, 'remote', '-', '-', '-', '-', seesCell(vision), url]);
}

function show(models: Listed[], remotes: RemoteEngine[]): void {
  const rows = [
    ...models.map((model) => COLUMNS.map(([, cell]) => cell(model))),
    ...remotes.flatMap(remoteRows),
  ];
  if (rows.length === 0) {
    process.stderr.write('No models yet. Add one with `gesso pull`, or let `gesso run` fetch a starter.\n');
    return;
  }
  process.stdout.write(tabulate([COLUMNS.map(([heading]) => heading), ...rows]));
  for (const model of models) {
    const { name, problem, drafter } = model;
    if (problem !== null) process.stderr.write(`${name} cannot be loaded: ${problem}\n`);
    if (drafter.kind === null)
      for (const why of drafter.unused) process.stderr.write(`${name} has no drafter. ${why}\n`);
    for (const why of projectorOf(model).unused) process.stderr.write(`${name} cannot see images. ${why}\n`);
  }
}

async function mentionUnfinished(modelsFolder: string): Promise<void> {
  const { unfinishedDownloads } = await import('../../models/hub/staging.ts');
  const { folder, bytes } = unfinishedDownloads(modelsFolder);
  if (bytes === 0) return;
  process.stderr.write(
    `Unfinished downloads take ${formatBytes(bytes)}. Pull them again to carry on, or delete ${folder}.\n`,
  );
}

export function addModelsCommand(program: Command): void {
  const command = program
    .command('models')
    .description('list the models in the library, and those that other apps have on this computer')
    .option('--json', 'print them as a JSON array')
    .action(({ json }: { json?: true }) =>
      withServicesOnFullDisk(async ({ library, remotes, paths }) => {
        await library.finder.scan();
        const models = library.models.value.map((model) => ({
          ...model,

          drafter: drafterOf(model),
        }));
        if (json) print(models);
        else show(models, remotes.list.value);
        for (const problem of library.finder.status.value.folders.flatMap(({ problems }) => problems)) {
          process.stderr.write(`${problem}\n`);
        }
        await mentionUnfinished(paths.models);
      }),
    );
  addLoadCommands(command);
  addFolderCommands(command);
}

function showFolders({ folders, hidden }: Disk): void {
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

function addFolderCommands(models: Command): void {
  const report = (disk: Disk): void => {
    if (models.opts<{ json?: true }>().json) print(disk);
    else showFolders(disk);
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

export function addPullCommand(program: Command): void {
  program
    .command('pull')
    .description('add a model to the library, and print its name')
    .argument('<model>', 'hf:owner/repo[:QUANT], a Hugging Face address, a GGUF file or a safetensors folder')
    .action((reference: string) =>
      withServices(async ({ library }, signal) => {
        try {
          const model = await library.pull(reference, { signal, onProgress: transferReporter() });
          process.stdout.write(`${model.name}\n`);
        } catch (error) {
          if (signal.aborted) process.stderr.write('Stopped. Run the same command to carry on.\n');
          throw error;
        }
      }),
    );
}

export function addRmCommand(program: Command): void {
  program
    .command('rm')
    .description(
      'remove a model at once, without the Trash; a file of your own, or of another app’s, stays where it is',
    )
    .argument('<name>', 'its name, as `gesso models` lists it')
    .action((name: string) =>
      withServicesOnFullDisk(
        async (services) => void process.stdout.write(`${await remove(services, name)}\n`),
        async (services) => {
          await remove(services, name);
        },
      ),
    );
}

/** Returns what to say. It writes nothing before a model's files are gone, so that it works on a full disk. */
async function remove({ library, remotes, trash, removeModel }: Services, name: string): Promise<string> {
  const remote = remotes.find(name);
  if (remote) {
    throw new Error(
      `${remote.name} is on another machine. \`gesso remote rm ${remote.engine}\` removes its engine.`,
    );
  }
  const isNamed = (other: { name: string }): boolean => other.name.toLowerCase() === name.toLowerCase();
  const listed = library.models.value.find(isNamed);
  const trashed = trash.list.value.filter((item) => item.kind === 'model' && item.bytes > 0 && isNamed(item));
  if (!listed && trashed.length > 0) {
    await trash.erase(trashed);
    return `Erased ${name} from the Trash, with its files (${formatBytes(bytesHeld(trashed))}).`;
  }
  if (!listed || listed.foundIn) await library.finder.scan();
  const model = library.describe(name);
  await removeModel(model.name);
  return model.managed && !existsSync(model.path)
    ? `Removed ${model.name} and deleted its files (${formatBytes(model.bytes)}).`
    : `Removed ${model.name} from the library. ${model.path} is untouched.`;
}
