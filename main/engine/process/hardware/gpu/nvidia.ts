import type { Outcome } from '../../../../../contract/activity.ts';
import type { Placement } from '../../../../../contract/engine.ts';
import { loadAddon } from '../../addon/addon.ts';
import { info, warning } from '../../../../support/outcomes.ts';
import type { CudaFault } from './cuda-trial.ts';

/** An NVIDIA driver with nothing beside it. */
export const NO_TOOLKIT: CudaFault = {
  cause: 'its libraries were not found',
  cure: 'Installing the CUDA Toolkit, version 12 or 13, usually makes it faster.',
};

const FAST_ARITHMETIC = ['GGML_VK_DISABLE_COOPMAT', 'GGML_VK_DISABLE_COOPMAT2', 'GGML_VK_DISABLE_F16'];

/** Where models run on a computer whose NVIDIA driver llama.cpp cannot use through CUDA. */
export function withoutCudaOutcome(backend: Placement['backend'], { cause, cure }: CudaFault): Outcome {
  if (backend !== 'cpu') {
    return warning('model.no-cuda', `The GPU runs through Vulkan and not CUDA, because ${cause}. ${cure}`);
  }
  const vulkan =
    "Vulkan found no GPU either: it needs a loader (libvulkan1 on Debian) and the driver's graphics libraries.";
  return warning(
    'model.no-gpu',
    `Models run on the CPU although NVIDIA's driver is installed. CUDA is off, because ${cause}. ${cure} ${vulkan}`,
  );
}

/**
 * On NVIDIA's Vulkan driver, DiffusionGemma's results vary from run to run unless its matrix products are in
 * single precision. ggml reads these switches once, when it opens the GPU. A user's own choice stands.
 */
export function usePlainVulkanArithmetic(): Outcome[] {
  if (FAST_ARITHMETIC.some((name) => name in process.env)) return [];
  for (const name of FAST_ARITHMETIC) loadAddon().setVariable(name, '1');
  const message =
    "DiffusionGemma does without the GPU's tensor cores, which give it unsteady results through NVIDIA's Vulkan driver. On CUDA it would use them.";
  return [info('model.vulkan.plain-arithmetic', message)];
}
