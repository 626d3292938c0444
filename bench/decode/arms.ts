import { MessageChannel } from 'node:worker_threads';
import type { LlamaContextSequence, SequenceEvaluateOptions, Token } from 'node-llama-cpp';
import type { Settings } from '../../contract/settings.ts';
import type { ContextOptions, NativeContext } from '../../main/engine/process/addon/llama.ts';
import { Batcher } from '../../main/engine/process/decode/batching/batcher.ts';
import { Outbox } from '../../main/engine/process/decode/drive.ts';
import type { Vocabulary } from '../../main/engine/process/formats/vocabulary.ts';
import type { JobEvent } from '../../main/engine/process/jobs/reply-job.ts';
import { drawOutcomes } from '../../main/sampler/outcomes.ts';
import { prepareSampler } from '../../main/sampler/sampler.ts';
import type { Draw } from '../../main/sampler/types.ts';

/** Replies that have their first token already, and each make one more with every step. */
export interface Arm {
  step(): unknown;
}

export interface OurContext {
  context: NativeContext;
  options: ContextOptions;
  vocabulary: Vocabulary;
}

/** The forward pass and nothing else: logits are neither copied nor read. */
export function bareForward(context: NativeContext, prompts: Int32Array[]): Arm {
  for (const sequence of prompts.keys()) context.truncate(sequence, 0);
  const runs = prompts.map((prompt, sequence) => {
    context.decode([{ sequence, position: 0, tokens: prompt, outputs: 1 }]);
    return { prompt, sequence, position: prompt.length, tokens: new Int32Array(1), outputs: 1 };
  });
  return {
    step(): void {
      for (const { prompt, position, tokens } of runs) tokens[0] = prompt[position % prompt.length] ?? 0;
      context.decode(runs);
      for (const run of runs) run.position++;
    },
  };
}

/** The engine's own batcher, posting every event to a port as it does on the decode thread. It makes no drafts. */
export function ourLoop(
  { context, options, vocabulary }: OurContext,
  prompts: Int32Array[],
  settings: Settings,
): Arm & { dispatch(): string } {
  const outbox = new Outbox<JobEvent>(new MessageChannel().port1);
  const unanswered = new Set(prompts.keys());
  let lastDraw: Draw | undefined;
  let ending: JobEvent | undefined;
  const emit = (id: number, event: JobEvent): void => {
    outbox.add(id, event);
    if (event.type === 'draw') {
      lastDraw = event.draw;
      unanswered.delete(id);
    } else if (event.type === 'end' || event.type === 'error') ending = event;
  };
  for (let sequence = 0; sequence < options.sequences; sequence++) context.truncate(sequence, 0);
  const batcher = new Batcher(context, { limits: options, emit, send: outbox.send });
  const step = (): void => {
    if (ending) throw new Error(`A reply ended before the benchmark did: ${JSON.stringify(ending)}`);
    batcher.step();
    if (!batcher.sendsLater) outbox.send();
  };
  const { config } = prepareSampler(settings, vocabulary);
  for (const [id, tokens] of prompts.entries()) {
    // With no end tokens the reply runs on, as the peer's does, without a bias to slow the sampler.
    batcher.submit({
      id,
      prompt: { tokens, media: [], turnBoundary: 0 },
      shorterPrompt: null,
      sampler: config,
      endTokens: [],
    });
  }
  while (unanswered.size > 0) step();
  const logits = context.copyReason === null ? 'in-place' : 'copied';
  return { step, dispatch: () => (lastDraw && drawOutcomes(lastDraw, logits)[0]?.kind) ?? '' };
}

/** node-llama-cpp's own loop and sampler. Null for settings that it does not have. */
export async function peerLoop(
  sequence: LlamaContextSequence,
  prompt: Int32Array,
  settings: Settings,
): Promise<Arm | null> {
  if (settings.typical_p < 1 || settings.mirostat > 0) return null;
  const options: SequenceEvaluateOptions = {
    temperature: settings.temperature,
    topK: settings.top_k,
    topP: settings.top_p,
    minP: settings.min_p,
    seed: settings.seed,
    yieldEogToken: true,
  };
  if (settings.repeat_penalty !== 1) {
    const punishTokens = (): Token[] => sequence.contextTokens.slice(-settings.repeat_last_n);
    options.repeatPenalty = { penalty: settings.repeat_penalty, punishTokens };
  }
  if (settings.dry_multiplier > 0) options.dryRepeatPenalty = { strength: settings.dry_multiplier };

  await sequence.clearHistory();
  const tokens = sequence.evaluate([...prompt] as Token[], options);
  await tokens.next();
  return {
    async step(): Promise<void> {
      if ((await tokens.next()).done)
        throw new Error("node-llama-cpp's reply ended before the benchmark did.");
    },
  };
}
