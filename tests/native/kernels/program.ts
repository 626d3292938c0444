import { spawnSync } from 'node:child_process';
import { expect } from 'vitest';
import { buildNative } from '../../../scripts/native/build.ts';
import type { Variant } from '../../../scripts/native/variants.ts';

export const TIMEOUT = 900_000;

const COMMON = ['native/{platform,kernels}/**/*.cpp', 'tests/native/sampler/harness.cpp'];

/** The tests of the arithmetic alone, which also run under sanitizers and qemu. */
export function build(variant: Variant) {
  return buildNative({ name: 'kernel-tests', sources: [...COMMON, 'tests/native/kernels/*.cpp'], variant });
}

/** The tests that run the kernels inside ggml. */
export function buildWithGgml() {
  const sources = [
    ...COMMON,
    'native/llama/{api,errors}.cpp',
    'native/llama/cpu/*.cpp',
    'tests/native/kernels/{*_scene,ggml/*}.cpp',
  ];
  return buildNative({ name: 'kernel-ggml-tests', sources });
}

export function run(program: string, args: string[], variables = {}) {
  const env = { ...process.env, ...variables };
  const { status, stdout, stderr } = spawnSync(program, args, { encoding: 'utf8', env });
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

export function namesIn(program: string) {
  return run(program, ['list']).trim().split(/\r?\n/);
}
