import { execFile } from 'node:child_process';
import { z } from 'zod';
import { entryPoint } from '../../../../support/installation.ts';
import type { Findings } from '../findings.ts';

export const NO_BUILD_CODE = 3;
/** A driver may have to compile llama.cpp's kernels for its card first. */
const TIMEOUT_MS = 600_000;

/** Why llama.cpp cannot use CUDA, as a clause, and what would mend that, as a sentence. */
export interface CudaFault {
  cause: string;
  cure: string;
}

/**
 * CUDA's libraries can load and still fail at the first kernel: for some cards llama.cpp's build holds only
 * intermediate code, which a driver older than its toolkit cannot compile. So a model is run before CUDA is
 * trusted. Only a pass is remembered, and only for that version of the `driver`.
 */
export async function tryCuda(driver: string, findings: Findings): Promise<CudaFault | null> {
  const key = `llama.cpp runs on a driver for CUDA ${driver}`;
  if (findings.get(key, z.boolean())) return null;
  const fault = await new Promise<CudaFault | null>((resolve) => {
    const args = [entryPoint('engine/process/hardware/gpu/cuda-trial-main')];
    execFile(process.execPath, args, { timeout: TIMEOUT_MS, windowsHide: true }, (error, _, stderr) => {
      resolve(error && describeCudaFault(driver, error.code ?? error.signal, stderr));
    });
  });
  if (!fault) findings.set(key, true);
  return fault;
}

/** `ending` is the trial's exit code or signal. */
export function describeCudaFault(driver: string, ending: unknown, stderr: string): CudaFault {
  if (ending === NO_BUILD_CODE) {
    return {
      cause: 'its libraries could not be loaded',
      cure: `Install version 12 or 13 of the CUDA Toolkit, no newer than the ${driver} that the driver supports.`,
    };
  }
  const words = /CUDA error: (.+?)\.?\s*$/m.exec(stderr)?.[1] ?? `it ended with ${String(ending)}`;
  const cure = /out of memory|no room/.test(words)
    ? 'Close other programs that use the GPU, and load the model again.'
    : `NVIDIA's driver here supports CUDA ${driver}: update it.`;
  return { cause: `a test model failed on it (${words})`, cure };
}
