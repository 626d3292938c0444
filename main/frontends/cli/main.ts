#!/usr/bin/env node
import { Command } from 'commander';
import { hasCode, messageOf } from '../../support/errors.ts';
import { VERSION } from '../../support/installation.ts';
import { addCanvasCommand } from './canvas.ts';
import { addChatCommand } from './chat.ts';
import { addDoctorCommand } from './doctor.ts';
import { addModelsCommand } from './models.ts';
import { addPresetCommand } from './preset.ts';
import { addPullCommand } from './pull.ts';
import { addRemoteCommand } from './remote.ts';
import { addRmCommand } from './rm.ts';
import { addRunCommand } from './run.ts';
import { addSampleCommand } from './sample.ts';
import { addSearchCommand } from './search.ts';
import { addServeCommand } from './serve.ts';
import { guardTerminal } from './terminal.ts';
import { addTrashCommand } from './trash.ts';
import { addWebCommand } from './web.ts';

function createProgram(): Command {
  const program = new Command('gesso')
    .description('Run language models on your own machine. With no command, opens the app.')
    .version(VERSION)
    .configureOutput({ outputError: (text) => report(text.replace(/^error: /, '')) });
  addRunCommand(program);
  addCanvasCommand(program);
  addWebCommand(program);
  addServeCommand(program);
  addSampleCommand(program);
  addSearchCommand(program);
  addPullCommand(program);
  addModelsCommand(program);
  addRmCommand(program);
  addRemoteCommand(program);
  addPresetCommand(program);
  addChatCommand(program);
  addTrashCommand(program);
  addDoctorCommand(program);
  return program;
}

function report(message: string): void {
  process.stderr.write(`gesso: ${message.trim().replace(/\s*\n\s*/g, ' ')}\n`);
}

function fail(error: unknown): never {
  report(messageOf(error));
  process.exit(1);
}

async function main(): Promise<void> {
  // Decided here, since a default action would swallow a misspelt command along with its "Did you mean".
  if (process.argv.length > 2) await createProgram().parseAsync();
  else await (await import('./open-app.ts')).openApp();
}

guardTerminal();
process.on('uncaughtException', fail);
for (const stream of [process.stdout, process.stderr]) {
  // A reader such as `head` closes the pipe when it has had enough, which is no failure.
  stream.on('error', (error) => (hasCode(error, 'EPIPE') ? process.exit(0) : fail(error)));
}
await main().catch(fail);
