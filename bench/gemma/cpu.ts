import { defaultThreads } from '../../main/engine/process/load/library.ts';
import { BLOCKS } from '../../tests/native/diffusion-gemma/support/full-size.ts';
import { cpuLibrary } from '../../tests/support/denoiser.ts';
import { interleave } from '../support/interleave.ts';
import { scratchFolder, type Suite } from '../support/suite.ts';
import { earlierGesso } from './release.ts';
import { runSteps, scaledModel, stepRows, trainedEntropy, type Job } from './steps.ts';

/** Five sliding blocks and a global one, as in each fifth of the published model. */
const FULL_BLOCKS = 6;
const QUICK_BLOCKS = 2;
const PROMPT_TOKENS = 256;

/** A scaled-down DiffusionGemma on the CPU alone, beside an earlier Gesso. */
export const gemmaOnCpu: Suite = async ({ quick, rounds = quick ? 1 : 2, peer }) => {
  const { llama } = await cpuLibrary();
  const checkout = await earlierGesso(peer);
  const blocks = quick ? QUICK_BLOCKS : FULL_BLOCKS;
  using scratch = scratchFolder();
  const job: Job = {
    path: await scaledModel(scratch.path, blocks),
    options: { gpuLayers: 0, contextLength: 1024, threads: defaultThreads(llama) },
    cases: [
      { promptTokens: PROMPT_TOKENS, rows: 'flat' },
      { promptTokens: PROMPT_TOKENS, rows: 'peaked' },
    ],
    peakedEntropy: trainedEntropy(),
    steps: { warmUp: 0, timed: 3 },
    profiledRelease: llama.llamaCppRelease.release,
  };
  const runs = await interleave(
    [
      ['ours', () => runSteps(job)],
      ['peer', () => runSteps({ ...job, peer: { checkout, room: 0 } })],
    ],
    rounds,
  );
  const name = `DiffusionGemma step, ${blocks} of ${BLOCKS} blocks`;
  return stepRows(name, runs.get('ours') ?? [], runs.get('peer') ?? [], checkout);
};
