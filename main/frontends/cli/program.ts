import { Command } from 'commander';
import { VERSION } from '../../support/installation.ts';
import { addCanvasCommand } from './canvas.ts';
import { addChatCommand } from './chat.ts';
import { addDoctorCommand } from './doctor.ts';
import { addModelsCommand, addPullCommand, addRmCommand } from './models.ts';
import { addPresetCommand } from './preset.ts';
import { addRemoteCommand } from './remote.ts';
import { addRunCommand } from './run.ts';
import { addSampleCommand } from './sample.ts';
import { addSearchCommand } from './search.ts';
import { addServeCommand } from './serve.ts';
import { addTrashCommand } from './trash.ts';
import { addWebCommand } from './web.ts';

/** Every command. `report` prints a mistake in the arguments. */
export function createProgram(report: (message: string) => void): Command {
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
