import { open, rm, type FileHandle } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { Option, type Command } from 'commander';
import {
  describeImport,
  describeOmissions,
  exportFormatSchema,
  type ExportFormat,
  type ImportReport,
} from '../../../contract/chat-files.ts';
import type { WorkSummary } from '../../../contract/works.ts';
import { hasCode, messageOf } from '../../support/errors.ts';
import { sourcesAt } from '../../workspace/exchange/sources.ts';
import { tabulate } from './terminal.ts';
import { withServices, withServicesOnFullDisk } from './with-services.ts';

interface Flags {
  json?: true;
  all?: true;
  format?: ExportFormat;
  output?: string;
}

const SHORT_ID = 8;
const PROGRESS_MS = 2000;

export function addChatCommand(program: Command): void {
  const chat = program.command('chat').description('import, export and list chats');
  chat
    .command('import')
    .description('add chats from LM Studio, Jan, ChatGPT or Gesso')
    .argument('<files...>', 'chat files, a .zip of them, or a folder such as ~/.lmstudio/conversations')
    .option('--json', 'print the report as one JSON object')
    .action(importFiles);
  chat
    .command('export')
    .description('write a chat as Markdown or JSON, or all chats as JSON')
    .argument('[chat]', 'its title, or the start of its id')
    .option('--all', 'every chat')
    .addOption(
      new Option('--format <format>', 'by default, json with --all or a .json file, else markdown').choices(
        exportFormatSchema.options,
      ),
    )
    .option('-o, --output <file>', 'a new file; by default, stdout')
    .action(exportChats);
  chat
    .command('list')
    .description('list the chats')
    .option('--json', 'print them as a JSON array')
    .action(list);
}

async function importFiles(paths: string[], { json }: Flags): Promise<void> {
  const sources = await sourcesAt(paths);
  await withServices(async ({ chatFiles }, signal) => {
    let shownAt = performance.now();
    const onProgress = (report: ImportReport): void => {
      if (performance.now() - shownAt < PROGRESS_MS) return;
      shownAt = performance.now();
      process.stderr.write(`${Math.floor(report.share * 100)}%. ${describeImport(report)}\n`);
    };
    const report = await chatFiles.import(sources, { signal, onProgress });
    const { share, latest, ...result } = report;
    const refused = latest === null && report.problems.length > 0;
    const lines = refused
      ? []
      : [describeImport(report), describeOmissions(report)].filter((line) => line !== null);
    for (const line of json ? [JSON.stringify(result)] : lines) process.stdout.write(`${line}\n`);
    if (signal.aborted) process.stderr.write('Stopped. Run the same command to carry on.\n');
    signal.throwIfAborted();
    if (report.problems.length > 0) throw new Error(report.problems.join(' '));
  });
}

async function exportChats(name: string | undefined, { all, format, output }: Flags): Promise<void> {
  if ((name === undefined) === (all === undefined)) throw new Error('Name one chat, or pass --all.');
  if (all && format === 'markdown') throw new Error('All chats are exported as JSON. Name one for Markdown.');
  await withServicesOnFullDisk(async ({ chats, chatFiles }, signal) => {
    const chosen = format ?? (output?.toLowerCase().endsWith('.json') ? 'json' : 'markdown');
    const pieces =
      name === undefined ? chatFiles.exportAll() : chatFiles.export(find(chats.list.value, name), chosen);
    if (output === undefined) await pipeline(pieces, process.stdout, { end: false, signal });
    else await writeNew(output, pieces, signal);
  });
}

function find(chats: WorkSummary[], name: string): string {
  const titled = chats.filter(({ title }) => title.toLowerCase() === name.toLowerCase());
  const [match, ...others] = titled.length > 0 ? titled : chats.filter(({ id }) => id.startsWith(name));
  if (!match) throw new Error(`There is no chat "${name}". See \`gesso chat list\`.`);
  if (others.length > 0)
    throw new Error(`Several chats match "${name}". Give an id from \`gesso chat list\`.`);
  return match.id;
}

/** Half a backup would pass for a whole one, so none is left behind. */
async function writeNew(path: string, pieces: AsyncIterable<string>, signal: AbortSignal): Promise<void> {
  let file: FileHandle | undefined;
  try {
    file = await open(path, 'wx', 0o600);
    await pipeline(pieces, file.createWriteStream(), { signal });
  } catch (error) {
    if (file) await rm(path, { force: true });
    const reason = hasCode(error, 'EEXIST') ? 'it exists already.' : messageOf(error);
    throw new Error(`Cannot write ${path}: ${reason}`, { cause: error });
  }
}

function list({ json }: Flags): Promise<void> {
  return withServicesOnFullDisk(({ chats }) => {
    const rows = chats.list.value.map(({ id, updatedAt, title }) => [
      id.slice(0, SHORT_ID),
      new Date(updatedAt).toLocaleDateString('sv'),
      title,
    ]);
    if (json) process.stdout.write(`${JSON.stringify(chats.list.value)}\n`);
    else if (rows.length > 0) process.stdout.write(tabulate([['ID', 'UPDATED', 'TITLE'], ...rows]));
    else process.stderr.write('There are no chats.\n');
  });
}
