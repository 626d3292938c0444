import { basename, join } from 'node:path';
import type { LoadOptions } from '../../../contract/load-options.ts';
import { openAutoregressive } from '../../../main/engine/process/decode/autoregressive-model.ts';
import { Vocabulary } from '../../../main/engine/process/formats/vocabulary.ts';
import { fitModel } from '../../../main/engine/process/load/fit.ts';
import { autoregressiveSetup } from '../../../main/engine/process/load/load-model.ts';
import { checkModel } from '../../../main/engine/supervisor/model-check.ts';
import { folderWith } from '../../models/fixtures.ts';
import { readRawGguf, writeRawGguf } from '../../native/diffusion-gemma/support/raw-gguf.ts';
import { cpuLibrary } from '../../support/denoiser.ts';
import { bytes, FREE_DRAFTS, startBatcher } from '../support/batcher.ts';
import { problem } from './fixtures/task.ts';

/** A model and its drafter as the engine loads them, on the calling thread. */
export async function openPair(
  { target, drafter }: { target: string; drafter?: string },
  options: LoadOptions = {},
  changes = {},
) {
  const all = { gpuLayers: 0, threads: 1, contextLength: 1024, parallel: 3, draftModel: drafter, ...options };
  const { model } = await checkModel({ name: 'model', files: { weights: [target] }, options: all }, {});
  const setup = autoregressiveSetup(await fitModel(model, await cpuLibrary()));
  const opened = openAutoregressive({ ...setup, context: { ...setup.context, ...changes } });
  const { limits, follower, speculation } = opened.options;
  const loaded = { context: opened.context, limits, vocabulary: new Vocabulary(target) };
  const drafters = speculation?.drafters ?? [];
  const own = drafters.at(-1);

  function start(more = {}) {
    for (let sequence = 0; sequence < limits.sequences; sequence++) follower?.truncate(sequence, 0);
    return startBatcher(loaded, { follower, ...more });
  }

  /** The model's drafter alone, which drafts `most` tokens at every step. */
  function drafting(most: number, more = {}) {
    const forecast = () => ({ chance: () => 1, tokenMs: 0, most });
    const open = (request) => Object.assign(own.open(request), { forecast });
    return start({
      speculation: {
        drafters: [{ ...own, open, forget: (owners) => own.forget(owners) }],
        costs: FREE_DRAFTS,
      },
      ...more,
    });
  }
  return { ...loaded, drafters, name: own?.name, network: own?.network, start, drafting };
}

/**
 * A copy of a model with its F16 weights widened. ggml rounds the input of an F16 product to 16 bits too, which lets
 * batch mates move a log-probability by a thousandth, and so break a near tie.
 */
export async function inSinglePrecision(path: string) {
  const file = await readRawGguf(path);
  for (const [name, { type, shape, pieces }] of file.tensors) {
    if (type !== 'F16') continue;
    const values = Float32Array.from(new Float16Array(Uint8Array.from(Buffer.concat([...pieces])).buffer));
    file.tensors.set(name, { type: 'F32', shape, pieces: [new Uint8Array(values.buffer)] });
  }
  const copy = join(folderWith(), basename(path));
  writeRawGguf(copy, file);
  return copy;
}

/** A greedy request for a problem, of whose answer the first `given` tokens are in the prompt. */
export function asking(vocabulary: Vocabulary, seed: number, given = 0) {
  const { prompt, answer } = problem(seed);
  const tokens = (prompt + answer.slice(0, given))
    .split(/(<\|\w+\|>)/)
    .flatMap((part) => vocabulary.controlTokens.get(part) ?? [...bytes(part)]);
  const { endTokens } = vocabulary;
  return {
    request: { prompt: Int32Array.from(tokens), endTokens, settings: { temperature: 0, max_tokens: 100 } },
    answer: answer.slice(given),
  };
}

/** Of replies, summed. */
export function countsOf(replies, name: string) {
  const total = (what: string) =>
    replies.reduce((sum, { counts }) => sum + (counts[`speculation.${name}.${what}`] ?? 0), 0);
  return { drafted: total('guessed'), accepted: total('accepted') };
}
