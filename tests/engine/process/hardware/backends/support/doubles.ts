import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compilerCommand } from '../../../../../../scripts/bootstrap/compiler.js';
import { buildNative } from '../../../../../../scripts/native/build.ts';
import { run } from '../../../../../../scripts/support/command.ts';
import { cudaDouble } from '../../../../../native/gpu/support/cuda-double.ts';
import { temporaryHome } from '../../../../../support/home.ts';

export const HAS_DOUBLES = process.platform === 'linux';

const APPLE_PATHS = [
  '/usr/lib/libobjc.A.dylib',
  ...['Accelerate', 'Metal', 'CoreGraphics'].map(
    (name) => `/System/Library/Frameworks/${name}.framework/${name}`,
  ),
];

/**
 * The variables under which a child process finds stand-ins for Apple's libraries and NVIDIA's driver. glibc takes a
 * loaded library whose soname is the path that was asked for, so the product needs no way to be pointed at them.
 */
export async function doubles() {
  const sources = ['tests/native/backends/apple/*.cpp', 'tests/native/gpu/shim/*.cpp'];
  const apple = await buildNative({ name: 'apple-double', sources, product: 'addon' });
  const [program, ...leading] = compilerCommand(process.env);
  const folder = temporaryHome();
  const aliases = APPLE_PATHS.map(async (path, index) => {
    const alias = join(folder, `alias-${index}.so`);
    const args = [...leading, '-shared', `-Wl,-soname,${path},--no-as-needed`, apple, '-o', alias];
    await run({ program, args });
    return alias;
  });
  return {
    GESSO_FAKE_LIBRARIES: (await Promise.all(aliases)).join(':'),
    LD_PRELOAD: await buildNative({
      name: 'preload',
      sources: ['tests/native/backends/preload.cpp'],
      product: 'addon',
    }),
    ...(await cudaDouble()),
  };
}

/** The variables of a computer with NVIDIA's driver and no GPU, and perhaps a CUDA toolkit that does not load. */
export async function bareDriver({ toolkit }: { toolkit: boolean }) {
  const sources = ['tests/native/backends/nvidia/driver.cpp'];
  const folder = temporaryHome();
  copyFileSync(
    await buildNative({ name: 'bare-driver', sources, product: 'addon' }),
    join(folder, 'libcuda.so.1'),
  );
  const others = toolkit ? ['cudart.so.13', 'cublas.so.13', 'cublasLt.so.13'] : [];
  for (const name of ['nvidia-ml.so.1', ...others]) writeFileSync(join(folder, `lib${name}`), '');
  return { LD_LIBRARY_PATH: folder };
}
