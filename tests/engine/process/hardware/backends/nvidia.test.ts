import { afterEach, expect, test, vi } from 'vitest';
import { describeCudaFault } from '../../../../../main/engine/process/hardware/gpu/cuda-trial.ts';
import {
  NO_TOOLKIT,
  usePlainVulkanArithmetic,
  withoutCudaOutcome,
} from '../../../../../main/engine/process/hardware/gpu/nvidia.ts';
import { openLibrary } from '../../../../../main/engine/process/load/library.ts';
import { loadAddon } from '../../../../../main/engine/process/addon/addon.ts';
import { startEngine } from '../../../../support/engine.ts';
import { randomModel } from '../../../../support/random-model.ts';
import { bareDriver, HAS_DOUBLES } from './support/doubles.ts';

afterEach(() => vi.unstubAllEnvs());

test.runIf(HAS_DOUBLES && loadAddon().cudaDriverVersion() === null).for([
  { toolkit: false, cause: /libraries were not found\. Installing the CUDA Toolkit/ },
  { toolkit: true, cause: /libraries could not be loaded\. Install .* the 13\.0 that the driver supports/ },
])(
  'with a driver that CUDA cannot use, a model answers and says the cure (toolkit: $toolkit; needs Linux with no NVIDIA driver)',
  async ({ toolkit, cause }) => {
    vi.stubEnv('LD_LIBRARY_PATH', (await bareDriver({ toolkit })).LD_LIBRARY_PATH);
    const reply = await startEngine(await randomModel('llama'), { threads: 1 }).ask('Hello');
    expect(reply.tokens).toHaveLength(16);
    expect(reply.dispatch).toContainEqual(
      expect.objectContaining({ level: 'warning', message: expect.stringMatching(cause) }),
    );
  },
);

test('GESSO_GPU refuses a build that does not exist, and names those that do', async () => {
  vi.stubEnv('GESSO_GPU', 'rocm');
  await expect(openLibrary({ useGpu: true })).rejects.toThrow(
    'GESSO_GPU=rocm is not understood. Use cuda or vulkan',
  );
});

test.runIf(HAS_DOUBLES && loadAddon().cudaDriverVersion() === null)(
  'GESSO_GPU never falls back to another build (needs Linux with no NVIDIA driver)',
  async () => {
    vi.stubEnv('GESSO_GPU', 'cuda');
    await expect(openLibrary({ useGpu: true })).rejects.toThrow('no installed cuda build of llama.cpp runs');
  },
);

test('a driver too old for the kernels is named as the cause, and Vulkan as what runs', () => {
  const stderr =
    'CUDA error: the provided PTX was compiled with an unsupported toolchain.\nggml-cuda.cu:108: CUDA error\n';
  expect(withoutCudaOutcome('vulkan', describeCudaFault('13.0', 'SIGABRT', stderr)).message).toBe(
    'The GPU runs through Vulkan and not CUDA, because a test model failed on it (the provided PTX was compiled ' +
      "with an unsupported toolchain). NVIDIA's driver here supports CUDA 13.0: update it.",
  );
  expect(describeCudaFault('13.0', 'SIGABRT', 'CUDA error: out of memory\n').cure).toMatch(
    /Close other programs/,
  );
  expect(describeCudaFault('13.0', 'SIGSEGV', '').cause).toContain('SIGSEGV');
  expect(withoutCudaOutcome('cpu', NO_TOOLKIT).message).toMatch(/run on the CPU.*Toolkit.*libvulkan1/);
});

test("DiffusionGemma's arithmetic on Vulkan is plain, unless the user has chosen", () => {
  const names = ['GGML_VK_DISABLE_COOPMAT', 'GGML_VK_DISABLE_COOPMAT2', 'GGML_VK_DISABLE_F16'];
  const values = () => names.map((name) => process.env[name]);
  for (const name of names) vi.stubEnv(name, undefined);

  vi.stubEnv('GGML_VK_DISABLE_F16', '0');
  expect(usePlainVulkanArithmetic()).toEqual([]);
  expect(values()).toEqual([undefined, undefined, '0']);

  vi.stubEnv('GGML_VK_DISABLE_F16', undefined);
  expect(usePlainVulkanArithmetic()).toMatchObject([{ kind: 'model.vulkan.plain-arithmetic' }]);
  expect(values()).toEqual(['1', '1', '1']);
});
