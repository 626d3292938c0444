import { applyFrame, type CanvasSettings, type Cell, type Segment } from '../../contract/canvas.ts';
import type { LoadOptions } from '../../contract/load-options.ts';
import { resolveSettings, type SettingsPatch } from '../../contract/settings.ts';
import { openDenoiser } from '../../main/engine/process/decode/denoising/denoiser.ts';
import type { Noise } from '../../main/engine/process/decode/denoising/loop.ts';
import { CanvasScheduler } from '../../main/engine/process/decode/denoising/scheduler.ts';
import { chooseKernels } from '../../main/engine/process/hardware/kernels/choice.ts';
import { Vocabulary } from '../../main/engine/process/formats/vocabulary.ts';
import type { CanvasEvent, CanvasJob, StepEvent } from '../../main/engine/process/jobs/canvas-job.ts';
import type { Failure } from '../../main/engine/process/jobs/messages.ts';
import { fitModel } from '../../main/engine/process/load/fit.ts';
import { openLibrary } from '../../main/engine/process/load/library.ts';
import { denoiserSetup, openTextModel } from '../../main/engine/process/load/load-model.ts';
import { diffusionOutcomes } from '../../main/engine/process/load/placement-outcomes.ts';
import { DiffusionRunner } from '../../main/engine/process/runners/diffusion.ts';
import type { Decoder } from '../../main/engine/process/text/decoder.ts';
import { checkGguf } from '../../main/gguf/check.ts';
import { filesAt } from '../../main/gguf/model-files.ts';
import {
  textMessage,
  type GenerationEvent,
  type GenerationRequest,
  type PromptMessage,
} from '../../main/inference/generation.ts';
import { byKind } from './parts.ts';

export interface Extras {
  segments?: Segment[];
  chat?: SettingsPatch;
  origin?: GenerationRequest['origin'];
}

export const text = (content: string): Segment => ({ type: 'text', text: content });
export const gap = (tokens: number): Segment => ({ type: 'gap', tokens });

export function canvasRequest(
  prompt: string | PromptMessage[],
  settings: CanvasSettings = {},
  { segments = [], chat = {}, origin }: Extras = {},
): GenerationRequest {
  const messages = typeof prompt === 'string' ? [textMessage('user', prompt)] : prompt;
  return { messages, settings: resolveSettings(chat), canvas: { settings, segments }, origin };
}

/** A request's result, with its frames and the canvas after each. */
export function replyOf(events: GenerationEvent[]) {
  const last = events.at(-1);
  if (last?.type !== 'done') throw new Error('The reply did not end with `done`.');
  const frames = events.filter((event) => event.type === 'frame').map((event) => event.frame);
  const history: Cell[][] = [];
  for (const frame of frames) history.push(applyFrame(history.at(-1) ?? [], frame));
  return {
    ...byKind(last.result),
    frames,
    history,
    cells: history.at(-1) ?? [],
    deltas: events.filter((event) => event.type === 'parts').map(byKind),
    kinds: last.result.dispatch.map((outcome) => outcome.kind),
  };
}

let library: ReturnType<typeof openLibrary> | undefined;

export const cpuLibrary = () => (library ??= openLibrary({ useGpu: false }));

/** The engine's whole canvas path on the calling thread, where its steps can be seen and its noise replaced. */
export async function openInProcess(path: string, options: LoadOptions, noise?: () => Noise) {
  const { family } = await checkGguf(path);
  if (family === 'autoregressive') throw new Error(`${path} is not a diffusion model.`);
  const fit = await fitModel({ name: 'model', files: filesAt(path), family, options }, await cpuLibrary());
  const vocabulary = new Vocabulary(path);
  const setup = denoiserSetup(fit, family, vocabulary);
  const complete = openTextModel(fit, vocabulary, diffusionOutcomes(setup));
  const kernels = setup.kernels && chooseKernels(setup.kernels);
  const denoiser = openDenoiser(setup);
  const model = complete({ copyReason: denoiser.copyReason, kernels });
  const waiting: (CanvasEvent | Failure)[] = [];
  const scheduler = new CanvasScheduler(denoiser, (_, event) => waiting.push(structuredClone(event)), noise);

  async function ask(...request: Parameters<typeof canvasRequest>) {
    const steps: StepEvent[] = [];
    async function* run(job: Omit<CanvasJob, 'id'>) {
      scheduler.submit({ ...job, id: 0 });
      try {
        while (!scheduler.idle) {
          scheduler.step();
          steps.push(...waiting.filter((event) => event.type === 'step'));
          yield* waiting.splice(0);
        }
      } finally {
        scheduler.cancel(0);
      }
    }
    const events: GenerationEvent[] = [];
    const decoder = { run } as unknown as Decoder<CanvasJob, CanvasEvent>;
    await new DiffusionRunner(model, decoder, setup.traits).generate(canvasRequest(...request), {
      signal: new AbortController().signal,
      emit: (event) => events.push(event),
      report: () => undefined,
    });
    return { ...replyOf(events), steps };
  }
  return { ask, setup };
}
