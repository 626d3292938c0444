import { join } from 'node:path';
import type { Adapter } from '../../../contract/adapters.ts';
import { resolveSettings } from '../../../contract/settings.ts';
import { createSampler, loadAddon } from '../../../main/engine/process/addon/addon.ts';
import { checkModel } from '../../../main/engine/supervisor/model-check.ts';
import { filesAt } from '../../../main/gguf/model-files.ts';
import { Adapters } from '../../../main/models/adapters/adapters.ts';
import { prepareSampler } from '../../../main/sampler/sampler.ts';
import { cpuLibrary } from '../../support/denoiser.ts';
import { folderWith } from '../fixtures.ts';

export const FIXTURES = join(import.meta.dirname, 'fixtures');

/** What the supervisor hands to an engine, with PEFT folders converted into `cache`. */
export async function checked(base: string, adapters: Adapter[], cache = folderWith()) {
  const converter = new Adapters(cache);
  const model = { name: 'tiny', files: filesAt(base), options: { adapters } };
  return (await checkModel(model, { asGguf: converter.asGguf.bind(converter) })).model.adapters;
}

/** After each of `tokens`, the log-probabilities of the `top` likeliest, by token. */
export async function logProbabilities(base: string, adapters: Adapter[], tokens: number[], top: number) {
  await cpuLibrary();
  const addon = loadAddon();
  const context = new addon.Context(addon.loadModel(base, { gpuLayers: 0 }), {
    length: 256,
    batchSize: 64,
    sequences: 1,
    outputsPerSequence: tokens.length,
    threads: 1,
    flashAttention: false,
    preciseCache: true,
    adapters: await checked(base, adapters),
  });
  context.decode([{ sequence: 0, position: 0, tokens: Int32Array.from(tokens), outputs: tokens.length }]);
  const { config } = prepareSampler(resolveSettings({ top_logprobs: top }), {
    size: context.vocabularySize,
    endTokens: [],
    piece: (token) => context.piece(token, true),
    tokenize: () => new Int32Array(),
  });
  return context
    .sample(tokens.map(() => createSampler(config, new Int32Array())))
    .map(({ logprobs }) => new Map(logprobs?.model.top.map(({ token, logprob }) => [token, logprob])));
}
