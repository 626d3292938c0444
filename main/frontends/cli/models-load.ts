import { InvalidArgumentError, type Command } from 'commander';
import { describeAdapters } from '../../../contract/adapters.ts';
import { partsIn, type LoadPlan, type Memory } from '../../../contract/engine.ts';
import { formatBytes, formatCount } from '../../../contract/format.ts';
import {
  appliesTo,
  kindOf,
  LOAD_OPTION_NAMES,
  LOAD_OPTIONS,
  type LoadOptionName,
  type LoadOptions,
  type ModelKind,
} from '../../../contract/load-options.ts';
import { asLocal } from '../../inference/generation.ts';
import type { Services } from '../../services/services.ts';
import type { Resolution } from '../../settings/presets/resolve.ts';
import { addLoadFlags, loadOptionsFromFlags } from './load-flags.ts';
import { print, tabulate } from './terminal.ts';
import { withServices } from './with-services.ts';

const SOURCES = {
  default: 'automatic',
  preferences: 'your preferences',
  model: 'this model',
  maker: 'its makers',
  preset: 'its preset',
  request: 'the flag',
};

function flagOf(name: LoadOptionName): string {
  return name.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

function refuseRemote({ remotes }: Services, name: string): void {
  if (remotes.find(name))
    throw new Error(`${name} runs on a remote engine, so it has no load settings here.`);
}

/** `cache-type` stands for both halves, as its flag does, and `lora` for the adapters. */
function addReset(flag: string, earlier: LoadOptionName[] = []): LoadOptionName[] {
  const wanted = flag.replace(/^--|-file$/g, '').replace(/^lora$/, 'adapters');
  const names = LOAD_OPTION_NAMES.filter((name) =>
    ['all', flagOf(name), flagOf(name).replace(/-[kv]$/, '')].includes(wanted),
  );
  if (names.length > 0) return [...earlier, ...names];
  throw new InvalidArgumentError(`It must be all, or one of ${LOAD_OPTION_NAMES.map(flagOf).join(', ')}.`);
}

function describe({ model, origins }: Resolution, kind: ModelKind, plan: LoadPlan): string {
  const planned: Partial<Record<LoadOptionName, number | string>> = {
    ...plan,
    gpuLayers: `${plan.gpuLayers} of ${plan.totalLayers}`,
    ...(plan.expertLayers !== undefined && { cpuExperts: `${plan.cpuExperts} of ${plan.expertLayers}` }),
  };
  const textOf = (name: LoadOptionName): string => {
    const { flag, fallback, unset = 'automatic' } = LOAD_OPTIONS[name];
    const value = planned[name] ?? model.options[name] ?? fallback;
    if (value === undefined) return unset.toLowerCase();
    if (Array.isArray(value)) return describeAdapters(value);
    return flag?.endsWith('<file>') ? formatCount(String(value).length, 'character') : String(value);
  };
  const rows = LOAD_OPTION_NAMES.filter((name) => appliesTo(name, kind) || name in model.options).map(
    (name) => [flagOf(name), textOf(name), SOURCES[origins.load[name] ?? 'default']],
  );
  return `${tabulate([['SETTING', 'VALUE', 'FROM'], ...rows])}\n${describeMemory(model.name, plan)}`;
}

function describeMemory(name: string, { memory, parts }: LoadPlan): string {
  const list = (place: keyof Memory): string =>
    partsIn(parts, place)
      .map(({ label, bytes }) => `${label.toLowerCase()} ${formatBytes(bytes)}`)
      .join(', ');
  const total = `${name} takes about ${formatBytes(memory.ram + memory.vram)} of memory`;
  if (memory.vram === 0) return `${total}: ${list('ram')}.\n`;
  return (
    `${total}.\n${formatBytes(memory.vram)} is on the GPU: ${list('vram')}.\n` +
    `${formatBytes(memory.ram)} is in main memory: ${list('ram')}.\n`
  );
}

async function show(
  { library, presets, planner }: Services,
  name: string,
  load: LoadOptions,
  json?: true,
): Promise<void> {
  const resolution = presets.resolve({ model: name, audience: 'app', overrides: { load } });
  const model = asLocal(resolution.model);
  const plan = await planner.plan(model);
  const facts = {
    name: model.name,
    load: model.options,
    origins: resolution.origins.load,
    files: model.files,
  };
  const { projector } = model.files;
  const sight = projector ? `It can see images, with the projector ${projector}.\n` : '';
  print(json ? { ...facts, plan } : describe(resolution, kindOf(library.get(name)), plan) + sight);
  if (plan.problem) process.stderr.write(`${plan.problem}\n`);
}

export function addLoadCommands(models: Command): void {
  const json = (): true | undefined => models.opts<{ json?: true }>().json;
  const showing = models
    .command('show')
    .description('say how a model would load and the memory that it would take; takes --json')
    .argument('<name>')
    .action((name: string, flags: object) =>
      withServices(async (services) => {
        refuseRemote(services, name);
        await services.library.finder.scan();
        await show(services, name, loadOptionsFromFlags(flags), json());
      }),
    );
  const setting = models
    .command('set')
    .description('save load settings for one model, for the app, the command line and the API')
    .argument('<name>')
    .option(
      '--reset <setting>',
      'forget a setting, such as context-length, or all; may be repeated',
      addReset,
    )
    .action((name: string, flags: { reset?: LoadOptionName[] }) =>
      withServices(async (services) => {
        const { library } = services;
        refuseRemote(services, name);
        const set = loadOptionsFromFlags(flags);
        if (!flags.reset && Object.keys(set).length === 0) {
          throw new Error('No setting was given. `gesso models set --help` lists them.');
        }
        await library.finder.scan();
        for (const { path } of set.adapters ?? [])
          await services.adapters.check(path, library.get(name).path);
        await library.changeLoad(name, { set, reset: flags.reset });
        const model = library.describe(name);
        process.stderr.write(`Saved the load settings of ${model.name}.\n`);
        if (model.problem === null) await show(services, name, {}, json());
      }),
    );
  for (const command of [showing, setting]) addLoadFlags(command);
}
