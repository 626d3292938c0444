import { buildNative } from '../../../../scripts/native/build.ts';

const COMMON = [
  'native/{platform,sampler}/**/*.cpp',
  'tests/native/sampler/fixtures.cpp',
  'tests/native/gpu/shim/*.cpp',
];

/** The kernels' own tests, and the CPU sampler's statistical suite with the kernels as its subject. */
export function buildGpuTests(): Promise<string> {
  const sources = [...COMMON, 'tests/native/sampler/{harness,statistics_test}.cpp', 'tests/native/gpu/*.cpp'];
  return buildNative({ name: 'gpu-tests', sources });
}

export function buildGpuTuner(): Promise<string> {
  const sources = [...COMMON, 'tests/native/gpu/{rig,tune/tune}.cpp'];
  return buildNative({ name: 'gpu-tune', sources });
}
