import type { Command } from 'commander';
import type { LogLine } from '../../../contract/activity.ts';
import { formatNames } from '../../../contract/format.ts';
import type { Model } from '../../../contract/models.ts';
import { textOf } from '../../../contract/parts.ts';
import type { PresetValues } from '../../../contract/presets.ts';
import { startEngineEarly } from '../../engine/supervisor/spawn-engine.ts';
import type { GenerationResult } from '../../inference/generation.ts';
import type { Resolution } from '../../settings/presets/resolve.ts';
import type { Services } from '../../services/services.ts';
import { addLoadFlags, loadOptionsFromFlags } from './load-flags.ts';
import { transferReporter } from './progress.ts';
import { Transcript } from './transcript.ts';
import { formatLogLine, withServices } from './with-services.ts';

/** The flags of every command that generates text. */
export interface GeneratingFlags extends Record<string, unknown> {
  model?: string;
  /** False is `--no-preset`. */
  preset?: string | false;
  system?: string;
  json?: boolean;
  /** False is `--no-stdin`. */
  stdin?: boolean;
}

interface Session {
  services: Services;
  signal: AbortSignal;
  transcript: Transcript;
  /** What one reply runs with: these values and the shared flags, over the preset. Each call picks a new seed. */
  resolve: (values: Partial<Pick<PresetValues, 'settings' | 'canvas'>>) => Resolution;
}

interface ModelSearch {
  /** Which of the library's models may stand in for a missing `-m`. */
  suits: (model: Model) => boolean;
  /** Whether a remote engine's model will do, if it is the one chosen in the app. */
  remote?: boolean;
  /** What to fetch when none does: a reference, or null for the starter. It may throw instead. */
  fallback: (services: Services) => string | null;
}

export function addGeneratingFlags(command: Command): void {
  command
    .argument('[prompt...]')
    .option(
      '-m, --model <model>',
      'a library name, a GGUF path, a safetensors folder, hf:owner/repo[:QUANT] or MODEL@REMOTE',
    )
    .option('--preset <name>', 'the preset to use, in place of the model’s default')
    .option('--no-preset', 'use no preset')
    .option('--system <text>', 'the system prompt')
    .option('--no-stdin', 'leave stdin unread; by default, piped input joins the prompt')
    .option('--json', 'print the finished reply as one JSON object');
  addLoadFlags(command);
}

/** Runs `work` with the model that the flags ask for, and with the log kept out of the text's way. */
export async function withModel(
  flags: GeneratingFlags,
  search: ModelSearch,
  work: (session: Session) => Promise<void>,
): Promise<void> {
  const transcript = new Transcript();
  const echo = (line: LogLine): void => {
    // An error is also thrown, and is told once, as the failure.
    if (line.level !== 'error') transcript.note(formatLogLine(line));
  };
  const endUnusedEngine = startEngineEarly();
  await withServices(async (services, signal) => {
    // Looked up first, so that a misspelt name costs no download.
    const preset =
      flags.preset === undefined
        ? undefined
        : flags.preset === false
          ? null
          : services.presets.find(flags.preset).id;
    const name = await findModel(services, flags, search, signal);
    if (services.remotes.find(name)) endUnusedEngine();
    for (const warning of services.presets.ownSettings(name).warnings) transcript.note(warning);
    const shared = { systemPrompt: flags.system, load: loadOptionsFromFlags(flags) };
    const resolve: Session['resolve'] = (values) =>
      services.presets.resolve({ model: name, audience: 'app', preset, overrides: { ...shared, ...values } });
    await work({ services, signal, transcript, resolve });
    signal.throwIfAborted();
  }, echo).finally(endUnusedEngine);
}

/** The name of the model that `-m` stands for, fetched first if need be. */
export async function findModel(
  services: Services,
  flags: { model?: string },
  search: ModelSearch,
  signal: AbortSignal,
): Promise<string> {
  const reference = flags.model ?? (await usualModel(services, search));
  const remote = reference !== null && services.remotes.find(reference);
  if (remote) return remote.name;
  const { name } = await services.library.resolve(reference, { signal, onProgress: transferReporter() });
  return name;
}

/** The preferred model, or the only one that suits, or the only one of those that the user added. */
async function usualModel(
  services: Services,
  { suits, fallback, remote }: ModelSearch,
): Promise<string | null> {
  const { model: chosen } = services.preferences.current.value;
  const remotes = remote ? services.remotes.models().map(({ name }) => name) : [];
  if (chosen !== null && remotes.includes(chosen)) return chosen;
  await services.library.finder.scan();
  // A model that was only found, and cannot load, must not stand in for the starter.
  const models = services.library.models.value.filter(
    (model) => suits(model) && (!model.foundIn || model.problem === null || model.name === chosen),
  );
  // Text is never sent to a remote engine that the user has not chosen.
  if (models.length === 0 && remotes.length > 0)
    throw new Error(`Choose a model with -m. The remote engines have ${formatNames(remotes)}.`);
  if (models.length === 0) return fallback(services);
  const preferred = models.filter(({ name }) => name === chosen);
  const added = models.filter(({ foundIn }) => !foundIn);
  const [model] = [preferred, models, added].find((choices) => choices.length === 1) ?? [];
  if (model) return model.name;
  throw new Error(`Choose a model with -m. The library has ${formatNames(models.map(({ name }) => name))}.`);
}

/** Prints the documented shape, spelt out so that it cannot change with the engine's own types. */
export function printJson(result: GenerationResult, settings: object, more?: object): void {
  const { usage, timings, canvas } = result;
  const json = {
    text: textOf(result.parts),
    reasoning: textOf(result.parts, 'reasoning'),
    tokens: result.tokens,
    finish_reason: result.finishReason,
    usage: { prompt_tokens: usage.prompt_tokens, completion_tokens: usage.completion_tokens },
    timings: {
      prompt_ms: timings.prompt_ms,
      decode_ms: timings.decode_ms,
      sample_ms: timings.sample_ms,
      speculation: timings.speculation,
    },
    settings: { ...settings, ...canvas?.settings },
    dispatch: result.dispatch.map(({ kind, message, count }) => ({ kind, message, count })),
    gauges: result.gauges,
    ...(canvas && { steps: canvas.steps }),
    ...('top_logprobs' in settings && settings.top_logprobs !== 0 && { logprobs: result.logprobs }),
    ...more,
  };
  process.stdout.write(`${JSON.stringify(json)}\n`);
}
