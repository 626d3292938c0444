import { resolveSettings, type SettingsPatch } from '../../../contract/settings.ts';
import { loadAddon } from '../../../main/engine/process/addon/addon.ts';
import type { ContextOptions, Run } from '../../../main/engine/process/addon/llama.ts';
import { Batcher, type BatcherOptions } from '../../../main/engine/process/decode/batching/batcher.ts';
import { Vocabulary } from '../../../main/engine/process/formats/vocabulary.ts';
import type { Job, JobEvent } from '../../../main/engine/process/jobs/reply-job.ts';
import { spansOf, type PromptPart } from '../../../main/engine/process/jobs/spans.ts';
import { prepareSampler } from '../../../main/sampler/sampler.ts';
import { cpuLibrary } from '../../support/denoiser.ts';
import { randomModel, type RandomModelOptions } from '../../support/random-model.ts';

export type Architecture = Parameters<typeof randomModel>[0];

/** The random models have a token for each byte. */
export const bytes = (text: string) => Int32Array.from(Buffer.from(text));

/** In place of timings, which no test may depend on: each drafted token costs this share of a step. */
export const fixedCosts = (perToken: number) => ({
  estimate: () => ({ tokenMs: Infinity, extra: (drafted: number) => perToken * drafted, switching: 0 }),
  record: () => undefined,
});
export const FREE_DRAFTS = fixedCosts(0.01);

/** Settings under which the model can write only these letters, each about as often as the others. */
export function onlyLetters(letters: string, vocabularySize = 259): SettingsPatch {
  const others = Array.from({ length: vocabularySize }, (_, token) => token).filter(
    (token) => !bytes(letters).includes(token),
  );
  return {
    logit_bias: Object.fromEntries(others.map((token) => [token, '-inf'])),
    temperature: 2,
    top_k: 0,
    top_p: 1,
    min_p: 0,
  };
}

export interface Request extends Partial<Omit<Job, 'prompt'>> {
  prompt: string | Int32Array | (string | PromptPart)[];
  turnBoundary?: number;
  settings?: SettingsPatch;
}

export const promptOf = (prompt: Request['prompt']) =>
  spansOf(
    ...(Array.isArray(prompt) ? prompt : [prompt]).map((part) =>
      typeof part === 'string' ? bytes(part) : part,
    ),
  );

/** A 32-bit cache and no flash attention, so that batch mates move a logit too little to change a token. */
const LIMITS: ContextOptions = {
  length: 1024,
  batchSize: 32,
  sequences: 4,
  outputsPerSequence: 8,
  threads: 1,
  flashAttention: false,
  preciseCache: true,
};

export async function openModel(
  architecture: Architecture,
  changes: Partial<ContextOptions> = {},
  variant?: RandomModelOptions,
) {
  await cpuLibrary();
  const path = await randomModel(architecture, variant);
  const addon = loadAddon();
  const limits = { ...LIMITS, ...changes };
  const model = addon.loadModel(path, { gpuLayers: 0 });
  return { model, context: new addon.Context(model, limits), limits, vocabulary: new Vocabulary(path) };
}

/** The engine's decode loop on the calling thread, over an emptied context, with all that it does on record. */
export function startBatcher(
  { context, limits, vocabulary }: Awaited<ReturnType<typeof openModel>>,
  options: Partial<BatcherOptions> & { onPass?: (runs: Run[]) => void } = {},
) {
  for (let sequence = 0; sequence < limits.sequences; sequence++) context.truncate(sequence, 0);
  const log: { id: number; event: JobEvent }[] = [];
  const passes: Run[][] = [];
  const tryDecode = (runs: Run[]) => {
    const decoded = Object.getPrototypeOf(context).tryDecode.call(context, runs);
    if (decoded) passes.push(runs);
    if (decoded) options.onPass?.(runs);
    return decoded;
  };
  Object.defineProperty(context, 'tryDecode', { value: tryDecode, configurable: true });
  const batcher = new Batcher(context, { limits, emit: (id, event) => log.push({ id, event }), ...options });
  let nextId = 0;

  function submit({ prompt, turnBoundary = 0, settings, ...rest }: Request) {
    const id = nextId++;
    const resolved = resolveSettings({ seed: 1, reproducible: false, max_tokens: 8, ...settings });
    const sampler = prepareSampler(resolved, vocabulary).config;
    batcher.submit({
      id,
      prompt: { ...promptOf(prompt), turnBoundary },
      shorterPrompt: null,
      sampler,
      endTokens: [],
      ...rest,
    });
    return id;
  }

  function replyTo(id: number) {
    const events = log.filter((entry) => entry.id === id).map(({ event }) => event);
    const tokens = events.flatMap((event) => {
      if (event.type === 'draw') return [event.draw.token];
      return event.type === 'forced' ? [event.token] : [];
    });
    const counts: Record<string, number> = {};
    for (const { outcome } of events.filter((event) => event.type === 'outcome')) {
      counts[outcome.kind] = (counts[outcome.kind] ?? 0) + outcome.count;
    }
    return {
      events,
      tokens,
      counts,
      text: Buffer.from(tokens).toString(),
      reused: events.find((event) => event.type === 'started')?.reused,
      end: events.find((event) => event.type === 'end' || event.type === 'error'),
    };
  }

  function step(count = 1) {
    for (let done = 0; done < count && !batcher.idle; done++) batcher.step();
  }

  function finish() {
    step(20_000);
    if (!batcher.idle) throw new Error('The requests never ended.');
  }

  function ask(request: Request) {
    const id = submit(request);
    finish();
    return replyTo(id);
  }
  return { batcher, log, passes, submit, replyTo, step, finish, ask };
}
