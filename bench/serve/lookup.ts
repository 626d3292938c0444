import { resolveSettings, type SettingsPatch } from '../../contract/settings.ts';
import { ChatTemplate } from '../../main/engine/chat-template/chat-template.ts';
import { loadAddon } from '../../main/engine/process/addon/addon.ts';
import type { ContextOptions, NativeModel } from '../../main/engine/process/addon/llama.ts';
import { Batcher } from '../../main/engine/process/decode/batching/batcher.ts';
import { Vocabulary } from '../../main/engine/process/formats/vocabulary.ts';
import type { Job, JobEvent } from '../../main/engine/process/jobs/reply-job.ts';
import { ROWS_PER_SLOT } from '../../main/engine/process/jobs/setup.ts';
import { PromptBuilder } from '../../main/engine/process/prepare/prompt/prompt-builder.ts';
import { prepareSampler } from '../../main/sampler/sampler.ts';
import { promptLookup } from '../../main/engine/process/decode/speculation/prompt-lookup.ts';
import type { Row } from '../support/suite.ts';
import { compare } from './compare.ts';
import type { Served } from './servers.ts';
import { EDIT, question } from './texts.ts';

/** The engine's decode loop, with the time that one reply's steps take after its first token. */
class Arm {
  tokens = 0;
  readonly counts = new Map<string, number>();
  readonly #batcher: Batcher;
  #decodeMs = 0;

  constructor(weights: NativeModel, limits: ContextOptions, drafts: boolean) {
    const context = new (loadAddon().Context)(weights, limits);
    const speculation = drafts ? { drafters: [promptLookup] } : undefined;
    this.#batcher = new Batcher(context, { limits, speculation, emit: (_, event) => this.#follow(event) });
  }

  get done(): boolean {
    return this.#batcher.idle;
  }

  get msPerToken(): number {
    return this.#decodeMs / (this.tokens - 1);
  }

  begin(job: Job): void {
    this.tokens = this.#decodeMs = 0;
    this.#batcher.submit(job);
    while (this.tokens === 0) this.#batcher.step();
  }

  step(): void {
    const started = performance.now();
    this.#batcher.step();
    this.#decodeMs += performance.now() - started;
  }

  #follow(event: JobEvent): void {
    if (event.type === 'error') throw new Error(event.message);
    if (event.type === 'draw') this.tokens++;
    if (event.type !== 'outcome') return;
    const { kind, count } = event.outcome;
    this.counts.set(kind, (this.counts.get(kind) ?? 0) + count);
  }
}

/** Whichever is behind takes the next step, so that a drift in the machine's speed meets both alike. */
function writeAbreast(arms: Arm[], job: Job): void {
  for (const arm of arms) arm.begin(job);
  for (;;) {
    const [behind] = arms.filter(({ done }) => !done).sort((first, second) => first.tokens - second.tokens);
    if (!behind) return;
    behind.step();
  }
}

/** The same replies from a loop that drafts by prompt lookup, and from one that does not. */
export function lookupRows({ path, options }: Served, rounds: { edits: number; chats: number }): Row[] {
  const { contextLength: length, threads, parallel: sequences } = options;
  const limits = { length, batchSize: 128, sequences, outputsPerSequence: ROWS_PER_SLOT, threads };
  const addon = loadAddon();
  addon.openThreadPool({ threads, cpus: [], spin: true });
  const weights = addon.loadModel(path, { gpuLayers: 0 });
  const vocabulary = new Vocabulary(path);
  const prompts = new PromptBuilder(new ChatTemplate(vocabulary), vocabulary, length);
  const [on, off] = [new Arm(weights, limits, true), new Arm(weights, limits, false)];

  const row = (name: string, questions: string[], patch: SettingsPatch): Row => {
    const sampler = prepareSampler(
      resolveSettings({ seed: 1, reproducible: false, ...patch }),
      vocabulary,
    ).config;
    const times: [number[], number[]] = [[], []];
    let tokens = 0;
    on.counts.clear();
    for (const [id, content] of questions.entries()) {
      const { prompt } = prompts.whole([{ role: 'user', content }]);
      const job = { id, prompt, shorterPrompt: null, sampler, endTokens: vocabulary.endTokens };
      writeAbreast(id % 2 === 0 ? [on, off] : [off, on], job);
      times[0].push(on.msPerToken);
      times[1].push(off.msPerToken);
      tokens += on.tokens;
    }
    const [guessed, accepted] = ['guessed', 'accepted'].map(
      (what) => on.counts.get(`speculation.lookup.${what}`) ?? 0,
    );
    return {
      name: `prompt lookup, ${name}`,
      unit: 'ms/token',
      peer_name: 'no speculation',
      ...compare(...times),
      dispatch: `${accepted} of ${guessed} guesses right, in ${tokens} tokens`,
    };
  };
  const chats = Array.from({ length: rounds.chats }, (_, index) => question(index));
  row('warm-up', [question(1000)], { max_tokens: 16 });
  return [
    row('open chat', chats, { max_tokens: 64, ignore_eos: true }),
    row('editing', new Array<string>(rounds.edits).fill(EDIT), { max_tokens: 160, temperature: 0 }),
  ];
}
