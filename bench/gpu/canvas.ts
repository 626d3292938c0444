import { loadAddon } from '../../main/engine/process/addon/addon.ts';
import { defaultThreads, type Library } from '../../main/engine/process/load/library.ts';
import { BLOCKS } from '../../tests/native/diffusion-gemma/support/full-size.ts';
import { loadProbes } from '../gemma/probes.ts';
import { earlierGesso } from '../gemma/release.ts';
import { runSteps, scaledModel, stepRows, trainedEntropy, type Job, type Timing } from '../gemma/steps.ts';
import { holdCardTo } from '../support/card.ts';
import { alone, type Row, type SuiteOptions } from '../support/suite.ts';

const QUICK_BLOCKS = 2;
const SMALL_CARD_BYTES = 12 * 2 ** 30;
/** ggml sends a card the weights of an operation only if it has this many rows. */
const NEVER_SENT = { GGML_OP_OFFLOAD_MIN_BATCH: String(2 ** 30) };

/** The published shape, with steps of both kinds after each of the prompts. */
async function jobFor(
  { llama }: Library,
  quick: boolean,
  scratch: string,
  prompts: number[],
): Promise<{ job: Job; name: string }> {
  const blocks = quick ? QUICK_BLOCKS : BLOCKS;
  const path = await scaledModel(scratch, blocks);
  const { canvasLength } = loadAddon().describeDiffusionGemma(path);
  const job: Job = {
    path,
    options: {
      contextLength: Math.max(4096, ...prompts.map((tokens) => tokens + canvasLength)),
      threads: defaultThreads(llama),
    },
    cases: prompts.flatMap((promptTokens) => [
      { promptTokens, rows: 'flat' },
      { promptTokens, rows: 'peaked' },
    ]),
    peakedEntropy: trainedEntropy(),
    steps: { warmUp: 3, timed: 16 },
    profiledRelease: llama.llamaCppRelease.release,
  };
  return { job, name: `DiffusionGemma step, ${blocks} blocks` };
}

/** DiffusionGemma with all of the card, beside an earlier Gesso. */
export async function onWholeCard(
  library: Library,
  { quick, peer }: SuiteOptions,
  scratch: string,
): Promise<Row[]> {
  const checkout = await earlierGesso(peer);
  const { job, name } = await jobFor(library, quick, scratch, quick ? [256] : [256, 8192]);
  const ours = await runSteps(job);
  const theirs = await runSteps({ ...job, peer: { checkout, room: ours.room } });
  const bandwidth = library.backend === 'cuda' ? (await loadProbes()).cudaBandwidth() : null;
  return [
    ...stepRows(name, [ours], [theirs], checkout),
    ...ours.timings.slice(0, 2).flatMap((timing) => reductionRows(job.path, timing, bandwidth)),
  ];
}

/** The same on a card that has 12 GB left, where the experts that do not fit are sent to it, or else computed by the CPU. */
export async function onSmallCard(
  library: Library,
  { quick, peer }: SuiteOptions,
  scratch: string,
): Promise<Row[]> {
  if (library.backend !== 'cuda' || library.gpus.length > 1)
    throw new Error('The part diffusion-12gb needs one NVIDIA card, on CUDA.');
  const checkout = await earlierGesso(peer);
  const { job: whole, name } = await jobFor(library, quick, scratch, [256]);
  const job = { ...whole, steps: { warmUp: 2, timed: 4 }, profiledRelease: undefined };
  await using card = await holdCardTo(SMALL_CARD_BYTES);
  const sent = await runSteps(job);
  const computed = await runSteps(job, NEVER_SENT);
  const theirs = await runSteps({ ...job, peer: { checkout, room: sent.room } });
  const title = `${name}, ${Math.round(card.room / 2 ** 30)} GB card`;
  return [
    ...stepRows(title, [sent], [theirs], checkout),
    ...stepRows(
      `${title} that is sent no weights, ${job.options.threads} threads`,
      [computed],
      [theirs],
      checkout,
    ),
  ];
}

/** `bandwidth` is in bytes a millisecond, where known. */
function reductionRows(path: string, { rows, reduction }: Timing, bandwidth: number | null): Row[] {
  const { canvasLength, vocabularySize } = loadAddon().describeDiffusionGemma(path);
  const reading = bandwidth && (canvasLength * vocabularySize * Float32Array.BYTES_PER_ELEMENT) / bandwidth;
  return Object.entries({ alone: reduction.alone, 'in a step': reduction.inStep }).map(([where, ours]) => ({
    ...alone(
      `canvas ${canvasLength} x ${vocabularySize}, ${rows} rows, ${where}`,
      'ms',
      ours,
      reduction.dispatch,
    ),
    ...(reading && {
      peer: reading,
      peer_name: 'reading it',
      speedup: reading / ours,
      note: `at the ${Math.round(bandwidth / 1e6)} GB/s of the driver's own copy`,
    }),
  }));
}
