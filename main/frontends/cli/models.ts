import type { Command } from 'commander';
import { formatBytes, formatCompact } from '../../../contract/format.ts';
import { originOf, type Model } from '../../../contract/models.ts';
import type { RemoteEngine } from '../../../contract/remotes.ts';
import { addFolderCommands } from './models-folders.ts';
import { addLoadCommands } from './models-load.ts';
import { tabulate } from './table.ts';
import { withServicesOnFullDisk } from './with-services.ts';

const COLUMNS: [heading: string, cell: (model: Model) => string][] = [
  ['NAME', (model) => model.name],
  ['FAMILY', (model) => (model.embeds ? 'embedding' : model.family)],
  ['SIZE', (model) => formatBytes(model.bytes)],
  ['PARAMETERS', (model) => formatCompact(model.parameters)],
  ['QUANTISATION', (model) => model.quantization],
  ['FROM', placeOf],
];

function placeOf(model: Model): string {
  if (model.foundIn && model.foundIn !== 'folder') return originOf(model);
  return model.source ?? (model.managed ? 'imported' : model.path);
}

function remoteRows({ url, models }: RemoteEngine): string[][] {
  return models.map(({ name }) => [name, 'remote', '-', '-', '-', url]);
}

function show(models: Model[], remotes: RemoteEngine[]): void {
  const rows = [
    ...models.map((model) => COLUMNS.map(([, cell]) => cell(model))),
    ...remotes.flatMap(remoteRows),
  ];
  if (rows.length === 0) {
    process.stderr.write('No models yet. Add one with `gesso pull`, or let `gesso run` fetch a starter.\n');
    return;
  }
  process.stdout.write(tabulate([COLUMNS.map(([heading]) => heading), ...rows]));
  for (const { name, problem } of models) {
    if (problem !== null) process.stderr.write(`${name} cannot be loaded: ${problem}\n`);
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
        if (json) process.stdout.write(`${JSON.stringify(library.models.value)}\n`);
        else show(library.models.value, remotes.list.value);
        for (const problem of library.finder.status.value.folders.flatMap(({ problems }) => problems)) {
          process.stderr.write(`${problem}\n`);
        }
        await mentionUnfinished(paths.models);
      }),
    );
  addLoadCommands(command);
  addFolderCommands(command);
}
