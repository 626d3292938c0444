import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buildNative } from '../../../../scripts/native/build.ts';

/**
 * Builds the stand-in for NVIDIA's driver, and returns the variables under which a Linux child process opens it.
 * tests/native/gpu/libcuda/libcuda.cpp lists the variables that plant faults in it.
 */
export async function cudaDouble(): Promise<{ LD_LIBRARY_PATH: string }> {
  const sources = ['tests/native/gpu/{libcuda,shim}/*.cpp'];
  const library = await buildNative({ name: 'cuda-double', sources, product: 'addon' });
  const folder = join(dirname(library), 'cuda-double');
  mkdirSync(folder, { recursive: true });
  try {
    symlinkSync('../cuda-double.node', join(folder, 'libcuda.so.1'));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  }
  return { LD_LIBRARY_PATH: folder };
}
