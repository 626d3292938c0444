import { spawnSync } from 'node:child_process';
import { expect } from 'vitest';
import { buildNative } from '../../../scripts/native/build.ts';
import type { Variant } from '../../../scripts/native/variants.ts';

export const TIMEOUT = 900_000;

export function build(
  variant: Variant,
  sources = ['native/{platform,sampler}/**/*.cpp', 'tests/native/sampler/*.cpp'],
) {
  return buildNative({ name: 'sampler-tests', sources, variant });
}

export function run(program: string, ...args: string[]) {
  const { status, stdout, stderr } = spawnSync(program, args, { encoding: 'utf8' });
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

export const host = await build('host');
export const names = run(host, 'list').trim().split(/\r?\n/);
