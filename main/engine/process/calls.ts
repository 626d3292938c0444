import { flushCompileCache } from 'node:module';
import type { Outcome } from '../../../contract/activity.ts';
import { loadAddon } from './addon/addon.ts';
import { notAnEmbedder } from '../../inference/embedding.ts';
import type { Call, CallEvent } from '../protocol/calls.ts';
import { RequestError } from '../../inference/request-error.ts';
import { generateCanvas } from './runners/diffusion.ts';
import { diagnose } from './diagnose.ts';
import { embed } from './runners/embedding.ts';
import type { EmbeddingModel } from './load/load-embedder.ts';
import { withSampler } from './hardware/gpu/choose-sampler.ts';
import { loadModel, measureModel, planModel, type LoadedModel, type Running } from './load/load-model.ts';
import { Profile } from './profile.ts';
import { generate } from './runners/autoregressive.ts';
import { Standby } from './standby.ts';

interface Caller {
  signal: AbortSignal;
  emit: (event: CallEvent) => void;
  report: (outcomes: Outcome[]) => void;
}

const standby = new Standby();
let loaded: (Running & { name: string }) | undefined;

export async function perform(call: Call, caller: Caller): Promise<void> {
  const { signal, emit, report } = caller;
  switch (call.method) {
    case 'diagnose':
      emit(await diagnose());
      break;
    case 'measure':
      emit(await measureModel(call.input));
      break;
    case 'plan':
      emit(await planModel(call.input));
      break;
    case 'load': {
      const { model, thread } = await loadModel(call.input, emit);
      loaded = { name: call.input.name, model: withSampler(model, call.input), thread };
      flushCompileCache();
      report(loaded.model.outcomes);
      emit({ type: 'loaded', placement: loaded.model.placement });
      break;
    }
    case 'generate': {
      const profile = new Profile();
      const model = profile.watch(writer());
      const timed = { ...caller, emit: profile.emitter(emit) };
      if ('denoiser' in model) await generateCanvas(model, call.input, timed);
      else await generate(model, call.input, timed);
      break;
    }
    case 'count': {
      const count = await writer().preparer.run({ task: 'count', request: call.input }, signal);
      if (count !== null) emit(count);
      break;
    }
    case 'slots':
      if (loaded?.thread) emit(await loaded.thread.occupancy());
      break;
    case 'standBy':
      await standby.hold(signal, (on) => {
        loaded?.thread?.standBy(on);
        emit(on);
      });
      break;
    case 'forget':
      await loaded?.thread?.forget(call.input);
      break;
    case 'replay':
      emit(loadAddon().replayStep(call.input));
      break;
    case 'embed':
      for await (const embedding of embed(embedder(), call.input, signal, standby)) emit(embedding);
  }
}

/** What preparing requests has cost, which is no sign of life from the decode thread. */
export function preparingMs(): number {
  return loaded && 'preparer' in loaded.model ? loaded.model.preparer.processorMs : 0;
}

/** Writes the prompts that the disk lacks. */
export async function flush(): Promise<void> {
  await loaded?.thread?.flush();
}

function writer(): LoadedModel {
  if (!loaded) throw new Error('No model is loaded.');
  if (!('embedder' in loaded.model)) return loaded.model;
  throw new RequestError(
    'invalid',
    `${loaded.name} is an embedding model, and writes no text. Choose a chat model.`,
  );
}

function embedder(): EmbeddingModel {
  if (!loaded) throw new Error('No model is loaded.');
  if ('embedder' in loaded.model) return loaded.model;
  throw notAnEmbedder(loaded.name);
}
