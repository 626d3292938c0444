import { flushCompileCache } from 'node:module';
import { setFlagsFromString } from 'node:v8';
import type { Call, CallEvent, LoadEvent } from '../protocol/calls.ts';
import { loadAddon } from './addon/addon.ts';
import { diagnose } from './diagnose.ts';
import { fitModel, planFit, type Fit } from './load/fit.ts';
import { prepareToOpenLibrary, withLibrary } from './load/library.ts';
import { loadEmbedder } from './load/load-embedder.ts';
import { AutoregressiveRunner } from './runners/autoregressive.ts';
import { DiffusionRunner } from './runners/diffusion.ts';
import { EmbeddingRunner } from './runners/embedding.ts';
import type { Runner } from './runners/runner.ts';
import { Standby } from './runners/standby.ts';
import type { Caller } from './text/reply.ts';

/** It keeps garbage out of the model's memory. V8 refuses all cached code under it, so it waits until the load is done. */
const SLOW_HEAP_GROWTH = '--heap-growing-percent=30';

const standby = new Standby();
let runner: Runner | undefined;

void prepareToOpenLibrary();

export async function perform(call: Call, caller: Caller<CallEvent>): Promise<void> {
  const { signal, emit } = caller;
  switch (call.method) {
    case 'diagnose':
      emit(await diagnose());
      break;
    case 'measure':
      emit((await withLibrary(call.input, fitModel)).footprint);
      break;
    case 'plan':
      emit(await withLibrary(call.input, planFit));
      break;
    case 'load':
      runner = await withLibrary(call.input, async (model, library) =>
        load(await fitModel(model, library), emit),
      );
      caller.report([...runner.model.outcomes, ...runner.model.kernels.news()]);
      emit({ type: 'loaded', placement: runner.model.placement });
      flushCompileCache();
      setFlagsFromString(SLOW_HEAP_GROWTH);
      break;
    case 'generate':
      await loaded().generate(call.input, caller);
      reportKernels(caller);
      break;
    case 'count': {
      const count = await loaded().countTokens(call.input, signal);
      if (count !== null) emit(count);
      break;
    }
    case 'slots':
      if (runner?.decoder) emit(await runner.decoder.occupancy());
      break;
    case 'standBy':
      await standby.hold(signal, (on) => {
        runner?.decoder?.standBy(on);
        emit(on);
      });
      break;
    case 'forget':
      runner?.vision?.encoded.forget(call.input);
      await runner?.decoder?.forget(call.input);
      break;
    case 'replay':
      emit(loadAddon().replayStep(call.input));
      break;
    case 'embed':
      for await (const embedding of loaded().embed(call.input, signal)) emit(embedding);
      reportKernels(caller);
  }
}

function reportKernels({ report }: Caller<CallEvent>): void {
  const news = loaded().model.kernels.news();
  if (news.length > 0) report(news);
}

/** The preparing threads' processor time, which the watchdog must not take for the decode thread's. */
export function preparingMs(): number {
  return runner?.preparingMs ?? 0;
}

/** Writes the prompts that the disk lacks. */
export async function flush(): Promise<void> {
  await runner?.decoder?.flush();
}

/** Loads a model with the runner for its kind. */
async function load(fit: Fit, emit: (event: LoadEvent) => void): Promise<Runner> {
  const { family, pooling } = fit.model;
  const onProgress = (fraction: number): void => {
    emit({ type: 'progress', fraction });
  };
  emit({ type: 'planned', footprint: fit.footprint });
  if (pooling) return new EmbeddingRunner(loadEmbedder(fit, onProgress), standby);
  if (family === 'autoregressive') return await AutoregressiveRunner.load(fit, onProgress);
  return await DiffusionRunner.load(fit, family, onProgress);
}

function loaded(): Runner {
  if (!runner) throw new Error('No model is loaded.');
  return runner;
}
