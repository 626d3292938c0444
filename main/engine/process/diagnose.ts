import { loadAddon } from './addon/addon.ts';
import { isProduct } from './addon/cpu-kernels.ts';
import { checkDiffusionGemmaOnGpu } from './addon/diffusion-gemma-check.ts';
import { samplerEnvironment } from '../../sampler/environment.ts';
import type { Kernels, SelfTestResult } from '../../sampler/types.ts';
import type { Diagnosis, SamplerTiming } from '../protocol/diagnosis.ts';
import { TIMED_CANVAS_ROWS } from './hardware/gpu/calibration.ts';
import { selfTestFault } from './hardware/kernels/self-test.ts';
import { defaultThreads, openLibrary, type Library } from './load/library.ts';

/** Qwen's. */
const TIMED_VOCABULARY_SIZE = 151_936;

export async function diagnose(): Promise<Diagnosis> {
  const library = await openLibrary({ useGpu: true, family: 'uniform' });
  const { llama } = library;
  const threads = defaultThreads(llama);
  const trials = samplersFor(library).map((name) => ({ name, test: loadAddon().testSampler(name) }));
  return {
    node: process.versions.node,
    llamaRelease: llama.llamaCppRelease.release,
    libraryFolder: library.folder,
    backend: library.backend,
    gpus: library.gpus.map(({ name }) => name),
    gpuMemoryBytes: library.gpus.reduce((sum, gpu) => sum + gpu.totalBytes, 0),
    threads,
    fallbacks: library.fallbacks,
    selfTests: [
      ...trials.map(({ test }) => test),
      ...testCpuKernels(),
      ...(library.backend === 'cpu' ? [] : [testOwnGraph()]),
    ],
    timings: trials.filter(({ test }) => test.passed).map(({ name }) => timeSampler(name, threads)),
  };
}

/** Every sampler that a model could be given here. */
function samplersFor({ backend }: Library): Kernels[] {
  const forced = samplerEnvironment().backend;
  const offered = {
    accelerate: process.platform === 'darwin',
    metal: backend === 'metal',
    cuda: backend === 'cuda',
  };
  const others = (['accelerate', 'metal', 'cuda'] as const).filter(
    (name) => offered[name] || name === forced,
  );
  return [...loadAddon().instructionSets(), ...others];
}

function timeSampler(name: Kernels, threads: number): SamplerTiming {
  const time = (canvasRows: number): number =>
    loadAddon().timeSampler(name, { vocabularySize: TIMED_VOCABULARY_SIZE, canvasRows, threads });
  return {
    name,
    vocabulary_size: TIMED_VOCABULARY_SIZE,
    token_us: time(0),
    canvas_rows: TIMED_CANVAS_ROWS,
    canvas_us: time(TIMED_CANVAS_ROWS),
  };
}

function testCpuKernels(): SelfTestResult[] {
  const addon = loadAddon();
  const trial = new addon.KernelTrial(1, true);
  const offered = Object.entries(addon.offeredKernels());
  const groups = Map.groupBy(offered, ([work]) => (isProduct(work) ? 'products' : work.replace(' ', '-')));
  return [...groups].map(([group, kernels]) => {
    const faults = kernels.flatMap(([work]) => {
      const fault = selfTestFault(trial, work);
      return fault === null ? [] : `${work}: ${fault}`;
    });
    const types = new Set(kernels.map(([work]) => work.replace(' expert', '')));
    const agreement = `${kernels[0]?.[1]} matches llama.cpp for ${[...types].join(', ')}`;
    return { name: `kernels.${group}`, passed: faults.length === 0, detail: faults.join('; ') || agreement };
  });
}

function testOwnGraph(): SelfTestResult {
  const fault = checkDiffusionGemmaOnGpu();
  return {
    name: 'diffusion-gemma',
    passed: fault === null,
    detail: fault ?? 'a test model on the GPU matches transformers',
  };
}
