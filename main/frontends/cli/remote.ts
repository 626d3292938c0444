import { text as readAll } from 'node:stream/consumers';
import { Option, type Command } from 'commander';
import { formatCount } from '../../../contract/format.ts';
import {
  REMOTE_KIND_TITLES,
  remoteKindSchema,
  type RemoteEngine,
  type RemoteKind,
} from '../../../contract/remotes.ts';
import { print, tabulate } from './terminal.ts';
import { RESTORE_HINT } from './trash.ts';
import { withServices } from './with-services.ts';

interface AddFlags {
  name?: string;
  kind?: RemoteKind;
  keyStdin?: true;
}

export function addRemoteCommand(program: Command): void {
  const remote = program
    .command('remote')
    .description('use the models of vLLM, llama-server or SGLang on another machine');
  remote
    .command('add')
    .description('add an OpenAI-compatible server; its models are then called MODEL@NAME')
    .argument('<url>', 'its address, such as http://gpu-box:8000')
    .option('--name <name>', 'what to call it (default: its host)')
    .addOption(
      new Option('--kind <kind>', 'which server it is (default: what it says)').choices(
        remoteKindSchema.options,
      ),
    )
    .option('--key-stdin', 'read its API key from stdin, which keeps it out of the shell’s history')
    .action(add);
  remote
    .command('list')
    .description('ask each remote engine for its models, and list them')
    .option('--json', 'print them as a JSON array')
    .action(list);
  remote
    .command('rm')
    .description('move a remote engine and its key to the Trash')
    .argument('<name>')
    .action((name: string) =>
      withServices(async ({ trash }) => {
        await trash.remove({ kind: 'remote', id: name });
        process.stdout.write(`Removed ${name}.\n`);
        process.stderr.write(RESTORE_HINT);
      }),
    );
}

async function add(url: string, { name, kind, keyStdin }: AddFlags): Promise<void> {
  if (keyStdin && process.stdin.isTTY) process.stderr.write('Paste the key, then press Enter and Ctrl-D.\n');
  const key = keyStdin && (await readAll(process.stdin));
  if (key?.trim() === '') throw new Error('No key came on stdin.');
  await withServices(async ({ remotes }, signal) => {
    const added = await remotes.add({ url, name, kind, key }, signal);
    const models = formatCount(added.models.length, 'model');
    process.stderr.write(`Added ${added.name} (${REMOTE_KIND_TITLES[added.kind]}), with ${models}.\n`);
    for (const model of added.models) process.stdout.write(`${model.name}\n`);
  });
}

function list({ json }: { json?: true }): Promise<void> {
  return withServices(async ({ remotes }, signal) => {
    await remotes.refresh(signal);
    signal.throwIfAborted();
    const engines = remotes.list.value;
    if (json) print(engines);
    else if (engines.length === 0)
      process.stderr.write('No remote engines. Add one with `gesso remote add URL`.\n');
    else process.stdout.write(tabulate([['ENGINE', 'KIND', 'ADDRESS', 'MODEL'], ...engines.flatMap(rowsOf)]));
    for (const { problem } of engines) if (problem !== null) process.stderr.write(`${problem}\n`);
  });
}

function rowsOf({ name, kind, url, models }: RemoteEngine): string[][] {
  const names = models.length > 0 ? models.map((model) => model.name) : ['-'];
  return names.map((model) => [name, kind, url, model]);
}
