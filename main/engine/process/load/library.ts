import type { Llama, LlamaOptions } from 'node-llama-cpp';
import type { Outcome } from '../../../../contract/activity.ts';
import type { Family } from '../../../../contract/canvas.ts';
import type { Placement } from '../../../../contract/engine.ts';
import { messageOf } from '../../../support/errors.ts';
import { info } from '../../../support/outcomes.ts';
import type { ModelToLoad } from '../../protocol/calls.ts';
import { loadAddon } from '../addon/addon.ts';
import type { Gpu } from '../addon/llama.ts';
import { openBuild, reopenCpuBuild, type Build } from '../hardware/build.ts';
import { tryCuda, type CudaFault } from '../hardware/gpu/cuda-trial.ts';
import { Findings } from '../hardware/findings.ts';
import { NO_TOOLKIT, usePlainVulkanArithmetic, withoutCudaOutcome } from '../hardware/gpu/nvidia.ts';
import { importNodeLlamaCpp } from '../hardware/node-llama-cpp.ts';
import { planThreads } from '../hardware/threads/plan.ts';
import { thisTopology } from '../hardware/threads/topology.ts';
import { backendFallbacks } from './placement-outcomes.ts';

/** The build of llama.cpp that suits this machine, bound to our addon. */
export interface Library extends Build {
  backend: Placement['backend'];
  gpus: Gpu[];
  fallbacks: Outcome[];
}

interface Purpose {
  useGpu: boolean;
  family?: Family;
  findingsPath?: string;
}

const LINUX_DRIVERS = ['libcuda.so.1', 'libcuda.so', 'libvulkan.so.1', 'libvulkan.so'];

/** A process holds one model, which may be measured before it is loaded. */
let opening: Promise<Library> | undefined;

/** Runs one step of measuring or loading a model, and names the model in any error. */
export async function withLibrary<T>(
  model: ModelToLoad,
  use: (model: ModelToLoad, library: Library) => Promise<T>,
): Promise<T> {
  try {
    opening ??= libraryFor({ ...model, useGpu: model.options.gpuLayers !== 0 });
    return await use(model, await opening);
  } catch (error) {
    throw new Error(`Cannot load ${model.name}: ${messageOf(error).replace(/\.$/, '')}.`, { cause: error });
  }
}

/** Where the CPU's build is the only choice, and it is known, node-llama-cpp need not be asked. */
async function libraryFor(purpose: Purpose): Promise<Library> {
  const { useGpu, findingsPath } = purpose;
  const build = !hasChoiceOfBuild(useGpu) && reopenCpuBuild(new Findings(findingsPath));
  if (!build) return await openLibrary(purpose);
  return { ...build, backend: 'cpu', gpus: [], fallbacks: useGpu ? backendFallbacks('cpu', [], []) : [] };
}

/** Only on Linux can that be ruled out without node-llama-cpp. */
function hasChoiceOfBuild(useGpu: boolean): boolean {
  if (process.platform !== 'linux') return true;
  return (
    useGpu && (forcedBuild() !== undefined || LINUX_DRIVERS.some((name) => loadAddon().hasLibrary(name)))
  );
}

/** Where a load will most likely need node-llama-cpp, imports it while main still checks the model. */
export async function prepareToOpenLibrary(): Promise<void> {
  try {
    if (hasChoiceOfBuild(true)) await importNodeLlamaCpp();
  } catch {
    // The load meets the same error, and reports it.
  }
}

/** Has node-llama-cpp choose the build. */
export async function openLibrary({
  useGpu,
  family,
  findingsPath,
}: Purpose): Promise<Library & { llama: Llama }> {
  const findings = new Findings(findingsPath);
  if (!useGpu) {
    // Apple silicon has one build, for Metal, which also runs a model on the CPU alone.
    const hasCpuBuild = process.platform !== 'darwin' || process.arch !== 'arm64';
    return {
      ...(await openBuild(hasCpuBuild ? false : 'auto', findings)),
      backend: 'cpu',
      gpus: [],
      fallbacks: [],
    };
  }
  const { getLlamaGpuTypes } = await importNodeLlamaCpp();
  const drivers = (await getLlamaGpuTypes('supported')).filter((type) => type !== false);
  const forced = forcedBuild();
  const nvidia = loadAddon().cudaDriverVersion();
  const cudaFault = nvidia && !forced ? await faultOf(nvidia, drivers.includes('cuda'), findings) : null;
  const mayUseVulkan = cudaFault !== null || (nvidia !== null && forced === 'vulkan');
  const arithmetic = mayUseVulkan && family === 'uniform' ? usePlainVulkanArithmetic() : [];

  const auto: LlamaOptions['gpu'] = drivers.length > 0 && {
    type: 'auto',
    exclude: cudaFault ? ['cuda'] : [],
  };
  const build = await openBuild(forced ?? auto, findings);
  const gpus = loadAddon().listGpus();
  const backend = (gpus.length > 0 && build.llama.gpu) || 'cpu';
  const gpuNames = gpus.map(({ name }) => name);
  const fallbacks = cudaFault
    ? [withoutCudaOutcome(backend, cudaFault)]
    : backendFallbacks(backend, gpuNames, drivers);
  const choice = forced
    ? [info('model.gpu.forced', `GESSO_GPU chose llama.cpp's ${forced} build`)]
    : fallbacks;
  return { ...build, backend, gpus, fallbacks: [...choice, ...(backend === 'vulkan' ? arithmetic : [])] };
}

async function faultOf(driver: string, hasToolkit: boolean, findings: Findings): Promise<CudaFault | null> {
  return hasToolkit ? await tryCuda(driver, findings) : NO_TOOLKIT;
}

function forcedBuild(): 'cuda' | 'vulkan' | undefined {
  const value = process.env.GESSO_GPU ?? '';
  if (value === '') return undefined;
  if (value === 'cuda' || value === 'vulkan') return value;
  throw new Error(`GESSO_GPU=${value} is not understood. Use cuda or vulkan, or unset it`);
}

/** GESSO_THREADS, or else the cores that this process may use. */
export function defaultThreads(llama: Build['llama']): number {
  return planThreads({}, thisTopology(llama.cpuMathCores)).count;
}
