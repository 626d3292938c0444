// Runs tiny models whose logits seem to lie in the GPU memory that GESSO_FAKE_BUFFER names, and prints what became
// of them. Its arguments are the library that disguises them, llama.cpp's folder and two models.
import { globSync } from 'node:fs';
import { join } from 'node:path';
import { getLlama, LlamaLogLevel } from 'node-llama-cpp';
import { resolveSettings, type SettingsPatch } from '../../../../../../contract/settings.ts';
import { createSampler, loadAddon } from '../../../../../../main/engine/process/addon/addon.ts';
import { CHECK_MODEL } from '../../../../../../main/engine/process/addon/diffusion-gemma-check.ts';
import { parseGbnf } from '../../../../../../main/engine/process/formats/grammar/gbnf.ts';
import { networkOf } from '../../../../../../main/engine/process/formats/grammar/network.ts';
import { Vocabulary } from '../../../../../../main/engine/process/formats/vocabulary.ts';
import { createConstraint } from '../../../../../../main/engine/process/formats/constraint.ts';
import { canvasOutcomes, drawOutcomes } from '../../../../../../main/sampler/outcomes.ts';
import { prepareSampler } from '../../../../../../main/sampler/sampler.ts';
import type { CanvasReduction, Draw } from '../../../../../../main/sampler/types.ts';

const [disguise = '', folder = '', chatModel = '', maskedModel = ''] = process.argv.slice(2);
const MASK_TOKEN = 259;
const OPTIONS = {
  length: 128,
  batchSize: 64,
  sequences: 2,
  outputsPerSequence: 8,
  threads: 1,
  flashAttention: false,
};
const TOKENS = Int32Array.of(72, 105, MASK_TOKEN, MASK_TOKEN);

await getLlama({ gpu: false, build: 'never', logLevel: LlamaLogLevel.error });
const addon = loadAddon();
const libraries = globSync('lib{llama.,ggml.,ggml-base.}*so', { cwd: folder }).map((name) =>
  join(folder, name),
);
addon.openLlama(process.env.GESSO_FAKE_BUFFER ? [disguise, ...libraries] : libraries);

const readingOf = ({ copyReason }: { copyReason: string | null }) =>
  copyReason === null ? 'in-place' : 'copied';

const vocabulary = new Vocabulary(chatModel);
const openChat = () => new addon.Context(addon.loadModel(chatModel, { gpuLayers: 0 }), OPTIONS);
const samplerWith = (patch: SettingsPatch) =>
  createSampler(prepareSampler(resolveSettings(patch), vocabulary).config, new Int32Array());

function reportOf(context: { copyReason: string | null }, draws: Draw[]) {
  const outcomes = draws.flatMap((draw) => drawOutcomes(draw, readingOf(context)));
  return { copyReason: context.copyReason, tokens: draws.map(({ token }) => token), outcomes };
}

function decode() {
  const context = openChat();
  const samplers = [{ seed: 1 }, { seed: 2, top_k: 0 }].map(samplerWith);
  const deferred: boolean[] = [];
  const draws = [0, 1, 2].flatMap((position) => {
    context.tryDecode(
      [0, 1].map((sequence) => ({ sequence, position, tokens: Int32Array.of(65 + sequence), outputs: 1 })),
    );
    const drawn = context.sample(samplers);
    deferred.push(context.finish() > 0);
    return drawn;
  });
  return { ...reportOf(context, draws), deferred };
}

/** Writes a reply a token at a time, and then again with drafts, of which the third in each step is wrong. */
function drafted(grammar?: string) {
  const context = openChat();
  const write = (propose: (position: number) => number[]) => {
    const sampler = samplerWith({ seed: 3, frequency_penalty: 2 });
    const spec = grammar === undefined ? undefined : networkOf(parseGbnf(grammar, vocabulary));
    const constraint =
      spec &&
      createConstraint({ ...spec, shownTokens: new Int32Array(), opening: new Uint8Array() }, context);
    const steps: Draw[][] = [];
    for (let position = 0; position < 6; position = steps.flat().length) {
      const drafts = Int32Array.from(propose(position));
      const tokens = Int32Array.of(steps.flat().at(-1)?.token ?? 65, ...drafts);
      context.truncate(0, position);
      context.tryDecode([{ sequence: 0, position, tokens, outputs: tokens.length }]);
      steps.push(...context.draw([{ sampler, row: 0, draft: drafts, constraint }]));
    }
    return steps;
  };
  const plain = reportOf(context, write(() => []).flat()).tokens;
  const steps = write((position) => [...plain.slice(position, position + 2), 256, 65]);
  const kept = steps.map(({ length }) => length);
  return { ...reportOf(context, steps.flat()), drafting: { plain, kept } };
}

function summary(model: { copyReason: string | null }, reduction: CanvasReduction) {
  const outcomes = canvasOutcomes(reduction, readingOf(model));
  return { copyReason: model.copyReason, tokens: [...reduction.argmax, ...reduction.drawn], outcomes };
}

function masked(guidance: number) {
  const context = new addon.MaskedContext(
    addon.loadModel(maskedModel, { gpuLayers: 0 }),
    { ...OPTIONS, sequences: 1 },
    MASK_TOKEN,
  );
  const rows = Int32Array.of(2, 3);
  if (guidance > 0) {
    context.forward(0, TOKENS.slice().fill(MASK_TOKEN), rows);
    context.keepUnconditional();
  }
  context.forward(0, TOKENS, rows);
  if (guidance > 0) context.guide(guidance);
  // So hot that the last uniform would fall on the mask token, the last of the vocabulary, if it had a chance.
  const uniforms = Float64Array.of(0.3, 0.999);
  return summary(context, context.reduce({ temperature: 1e6, uniforms, backend: 'auto', check: true }));
}

function gemma() {
  const model = new addon.DiffusionGemma(CHECK_MODEL, {
    contextLength: 64,
    gpuLayers: 0,
    batchSize: 8,
    threads: 1,
  });
  model.encode(TOKENS);
  model.denoise(TOKENS, null);
  const uniforms = new Float64Array(TOKENS.length).fill(0.5);
  return summary(model, model.reduce({ temperature: 0.8, uniforms, backend: 'auto', check: true }));
}

process.stdout.write(
  JSON.stringify({
    decode: decode(),
    drafted: drafted(),
    formatted: drafted('root ::= [0-9]{20}'),
    masked: masked(0),
    guided: masked(2),
    gemma: gemma(),
  }),
);
