import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { basename, dirname, resolve } from 'node:path';
import type { Command } from 'commander';
import { exportPreset, MAX_PRESET_BYTES, type Audience } from '../../../contract/presets.ts';
import { hasCode, messageOf } from '../../support/errors.ts';
import { findModel } from './generating.ts';
import { readAtMost } from './input.ts';
import { defaultsOf, listText, presetJson, presetText, resolutionText } from './preset-text.ts';
import { print } from './terminal.ts';
import { RESTORE_HINT } from './trash.ts';
import { withServices } from './with-services.ts';

interface Flags {
  json?: true;
  model?: string;
  api?: true;
  none?: true;
}

const ANY_MODEL = {
  remote: true,
  suits: (): boolean => true,
  fallback: (): never => {
    throw new Error('The library is empty. Add a model with `gesso pull` first.');
  },
};

export function addPresetCommand(program: Command): void {
  const preset = program
    .command('preset')
    .description('import, list, show, export, choose and delete presets');
  preset
    .command('import')
    .description('add a preset from LM Studio, SillyTavern, TextGen, Ollama, Hugging Face or Gesso')
    .argument('<file>', 'the file, or - for stdin')
    .option('--json', 'print the preset and its warnings as one JSON object')
    .action(importFile);
  preset
    .command('list')
    .description('list the presets')
    .option('--json', 'print them as a JSON array')
    .action(list);
  preset
    .command('show')
    .description(
      'print what a preset sets; with -m, all that a model would run with, and where each value comes from',
    )
    .argument('[name]', 'with -m, the model’s default if left out')
    .option('-m, --model <model>', 'a library name')
    .option('--api', 'with -m, for the API')
    .option('--json', 'print it as one JSON object')
    .action(show);
  preset
    .command('export')
    .description('write a preset as a file that Gesso can import')
    .argument('<name>')
    .argument('[file]', 'a new file; by default, stdout')
    .action(exportFile);
  preset
    .command('use')
    .description('make a preset a model’s default')
    .argument('[name]')
    .option(
      '-m, --model <model>',
      'a library name, a GGUF path or hf:owner/repo; by default, the model in use',
    )
    .option('--api', 'for the API, and not for the app and the command line')
    .option('--none', 'use no preset')
    .action(use);
  preset
    .command('rm')
    .description('move a preset of your own to the Trash')
    .argument('<name>')
    .action(remove);
}

function warn(warnings: string[]): void {
  for (const warning of warnings) process.stderr.write(`[warning] ${warning}\n`);
}

function audienceOf({ api }: Flags): Audience {
  return api ? 'api' : 'app';
}

async function importFile(path: string, { json }: Flags): Promise<void> {
  const bytes = await readStart(path);
  await withServices(async ({ presets }) => {
    const preset = await (path === '-'
      ? presets.import('stdin', bytes)
      : presets.import(basename(path), bytes, dirname(resolve(path))));
    print(json ? presetJson(preset) : presetText(preset));
    if (!json) warn(preset.warnings);
  });
}

async function readStart(path: string): Promise<Buffer> {
  try {
    return await readAtMost(path === '-' ? process.stdin : createReadStream(path), MAX_PRESET_BYTES);
  } catch (error) {
    const cause = hasCode(error, 'ENOENT')
      ? 'there is no such file'
      : hasCode(error, 'EISDIR')
        ? 'it is a folder'
        : messageOf(error);
    throw new Error(`Cannot read ${path}: ${cause}.`, { cause: error });
  }
}

function list({ json }: Flags): Promise<void> {
  return withServices(({ presets }) => {
    const all = presets.list.value;
    const described = all.presets.map((preset) => ({
      ...presetJson(preset),
      builtIn: preset.builtIn,
      defaultFor: defaultsOf(all, preset),
    }));
    print(json ? described : listText(all));
  });
}

function show(name: string | undefined, flags: Flags): Promise<void> {
  return withServices(async ({ presets, library }) => {
    const preset = name === undefined ? undefined : presets.find(name);
    if (flags.model !== undefined) {
      await library.finder.scan();
      const resolution = presets.resolve({
        model: flags.model,
        audience: audienceOf(flags),
        preset: preset?.id,
      });
      const { model, settings, systemPrompt, canvas, origins } = resolution;
      // A seed that was drawn just now says nothing of the next reply.
      const seed = resolution.preset && presets.find(resolution.preset.id).settings.seed;
      const shown = { ...settings, seed: seed ?? -1 };
      const facts = { model: model.name, preset: resolution.preset?.name ?? null, settings: shown };
      if (flags.json) print({ ...facts, systemPrompt, canvas, load: model.options, origins });
      else print(resolutionText({ ...resolution, settings: shown }));
      warn(presets.ownSettings(model.name).warnings);
    } else if (preset && !flags.api) {
      print(flags.json ? presetJson(preset) : presetText(preset));
      if (!flags.json) warn(preset.warnings);
    } else {
      throw new Error(
        flags.api ? '--api needs a model. Name one with -m.' : 'Name a preset, or a model with -m.',
      );
    }
  });
}

function exportFile(name: string, path: string | undefined): Promise<void> {
  return withServices(async ({ presets }) => {
    const text = exportPreset(presets.find(name));
    if (path === undefined) {
      print(text);
      return;
    }
    await writeFile(path, text, { flag: 'wx' }).catch((error: unknown) => {
      const cause = hasCode(error, 'EEXIST') ? 'it already exists. Choose another name' : messageOf(error);
      throw new Error(`Cannot write ${path}: ${cause}.`, { cause: error });
    });
  });
}

function use(name: string | undefined, flags: Flags): Promise<void> {
  if ((name === undefined) === (flags.none === undefined))
    throw new Error('Give either the name of a preset or --none.');
  return withServices(async (services, signal) => {
    const preset = name === undefined ? undefined : services.presets.find(name);
    const model = await findModel(services, flags, ANY_MODEL, signal);
    services.presets.choose(model, audienceOf(flags), preset?.id ?? null);
    const where = flags.api ? 'the API' : 'the app and on the command line';
    print(`${model} now uses ${preset?.name ?? 'no preset'} in ${where}.\n`);
  });
}

function remove(name: string): Promise<void> {
  return withServices(async ({ presets, trash }) => {
    const preset = presets.find(name);
    await trash.remove({ kind: 'preset', id: preset.id });
    print(`Deleted ${preset.name}.\n`);
    process.stderr.write(RESTORE_HINT);
  });
}
