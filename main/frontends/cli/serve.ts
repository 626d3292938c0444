import { once } from 'node:events';
import { InvalidArgumentError, type Command } from 'commander';
import {
  aliasSchema,
  DEFAULT_API_SETTINGS,
  keySchema,
  originSchema,
  type Alias,
} from '../../../contract/api.ts';
import { startEngineEarly } from '../../engine/supervisor/spawn-engine.ts';
import type { Services } from '../../services/services.ts';
import { readApiKey, readApiSettings } from '../../store/tables/api-settings.ts';
import type { Naming } from '../api/core/served-models.ts';
import { checkExposure, LOOPBACK } from '../api/http/access.ts';
import { wholeNumber } from './input.ts';
import { addLoadFlags, loadOptionsFromFlags } from './load-flags.ts';
import { transferReporter } from './progress.ts';
import { withServices } from './with-services.ts';

interface ServeFlags {
  model?: string;
  port?: number;
  host: string;
  alias?: Alias[];
  allowOrigin?: string[];
}

export function addServeCommand(program: Command): void {
  const command = program
    .command('serve')
    .description('serve the OpenAI, Anthropic and Ollama APIs, and print their address')
    .option('-m, --model <model>', 'a model to load now, which also answers to every unknown name')
    .option(
      '--port <number>',
      `the port, by default the app's or ${DEFAULT_API_SETTINGS.port}; 0 takes any free one`,
      wholeNumber(0, 65_535),
    )
    .option('--host <address>', 'where to listen; beyond loopback it needs a key in GESSO_API_KEY', LOOPBACK)
    .option(
      '--alias <name=model>',
      'another name for a model, in which * is any text; repeat it for more',
      addAlias,
    )
    .option('--allow-origin <origin>', 'a site whose pages may call the API; repeat it for more', addOrigin)
    .action(serve);
  addLoadFlags(command);
}

/** Serves until Ctrl-C or SIGTERM, with what was set in the app and what the flags add to it. */
async function serve(flags: ServeFlags): Promise<void> {
  const loads = loadsFrom(flags);
  const endUnusedEngine = flags.model === undefined ? undefined : startEngineEarly();
  await withServices(async (services, signal) => {
    const saved = readApiSettings(services.database);
    const key = keyFromEnvironment() ?? (await readApiKey(services.database, signal));
    // Everything that can be refused is refused before a download starts.
    checkExposure(flags.host, key);
    await services.library.finder.scan();
    const fallback = await loadAhead(services, flags, signal);
    endUnusedEngine?.();
    const { startApiServer } = await import('../api/server.ts');
    for (const { model } of flags.alias ?? []) services.chooseModel(model);
    const policy = {
      key,
      fallback,
      origins: [...saved.origins, ...(flags.allowOrigin ?? [])],
      aliases: [...(flags.alias ?? []), ...saved.aliases],
      ...loads,
    };
    const server = await startApiServer(services, {
      host: flags.host,
      port: flags.port ?? saved.port,
      policy: () => policy,
    });
    process.stdout.write(`${server.addresses.join('\n')}\n`);
    if (!signal.aborted) await once(signal, 'abort');
    await server.close();
  }).finally(endUnusedEngine);
}

/** Adapters and a draft model suit one model, so they go to that of `-m` alone. */
function loadsFrom(flags: ServeFlags): Pick<Naming, 'load' | 'fallbackLoad'> {
  const given = loadOptionsFromFlags(flags);
  const { adapters, draftModel, ...shared } = given;
  if (flags.model !== undefined) return { load: shared, fallbackLoad: { adapters, draftModel } };
  if (adapters?.length) {
    throw new Error(
      '--lora needs -m, since an adapter fits only the model that it was trained on. ' +
        'Name that model, or save the adapter for it with `gesso models set`.',
    );
  }
  return { load: given };
}

/** Fetches and loads the model of `-m`, so that a server that answers at all is ready. */
async function loadAhead(
  services: Services,
  flags: ServeFlags,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (flags.model === undefined) return undefined;
  const { name } =
    services.remotes.find(flags.model) ??
    (await services.library.resolve(flags.model, { signal, onProgress: transferReporter() }));
  const overrides = { load: loadOptionsFromFlags(flags) };
  signal.addEventListener('abort', () => void services.engine.unload());
  await services.inference.load(services.presets.resolve({ model: name, audience: 'api', overrides }).model);
  return name;
}

/** There is no flag for it, since every user of a machine can read another's command line. */
function keyFromEnvironment(): string | undefined {
  if (!process.env.GESSO_API_KEY) return undefined;
  const { data, error } = keySchema.safeParse(process.env.GESSO_API_KEY);
  if (error) throw new Error(`GESSO_API_KEY ${error.issues[0]?.message}.`);
  return data;
}

function addAlias(text: string, earlier: Alias[] = []): Alias[] {
  const [name, model] = text.split('=');
  const { data, error } = aliasSchema.safeParse({ name, model });
  if (error) throw new InvalidArgumentError('It must be a name and a model, such as "gpt-*=qwen3-4b".');
  return [...earlier, data];
}

function addOrigin(text: string, earlier: string[] = []): string[] {
  const { data, error } = originSchema.safeParse(text);
  if (error) throw new InvalidArgumentError(`It ${error.issues[0]?.message}.`);
  return [...earlier, data];
}
