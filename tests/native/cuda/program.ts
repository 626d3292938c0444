// Builds the tests of the products' CUDA kernels. As a script, it runs them on this machine's NVIDIA card,
// under whatever command follows:
//
//   node tests/native/cuda/program.ts [compute-sanitizer --tool racecheck]
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { openBuild } from '../../../main/engine/process/hardware/build.ts';
import { buildNative } from '../../../scripts/native/build.ts';

export function buildProductTests(): Promise<string> {
  const sources = [
    'native/platform/{cpu_features,shared_library}.cpp',
    'native/llama/{api,errors,cpu/nodes}.cpp',
    'native/sampler/gpu/cuda/driver.cpp',
    'native/models/{cuda/*,ggml/devices,ggml/tensor_group}.cpp',
    'tests/native/{sampler/harness,kernels/ggml/library,gpu/shim/fiber,gpu/shim/threadgroup,cuda/*}.cpp',
  ];
  return buildNative({ name: 'cuda-product-tests', sources });
}

/** The variables that give the program its ggml, and its device. */
export async function variablesFor(device: 'emulator' | 'cuda') {
  const { folder } = await openBuild(device === 'cuda' && device);
  const libraries = readdirSync(folder).filter((name) => /^(lib)?(llama|ggml|ggml-base)\./.test(name));
  return {
    GESSO_TEST_LIBRARIES: libraries.map((name) => join(folder, name)).join('\n'),
    GESSO_TEST_DEVICE: device,
  };
}

if (import.meta.main) {
  const [program, ...args] = [...process.argv.slice(2), await buildProductTests(), 'full'];
  const env = { ...process.env, ...(await variablesFor('cuda')) };
  process.exitCode = spawnSync(program, args, { env, stdio: 'inherit' }).status ?? 1;
}
