import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../../../main/support/installation.ts';
import { embeddedMetal, GENERATED } from '../../../scripts/kernels/generate.ts';
import { pinnedTool } from '../../../scripts/support/tools.ts';
import { FULL } from '../../support/full.ts';
import { cudaDouble } from './support/cuda-double.ts';
import { buildGpuTests, buildGpuTuner } from './support/programs.ts';

const TIMEOUT = 900_000;
const ON_WINDOWS = process.platform === 'win32';

function run(program: string, args: string[], env: NodeJS.ProcessEnv = {}) {
  const { status, stdout, stderr } = spawnSync(program, args, {
    encoding: 'utf8',
    env: { ...process.env, ...env },
  });
  return { status, output: stdout + stderr };
}

const program = ON_WINDOWS ? '' : await buildGpuTests();
const names = ON_WINDOWS ? [] : run(program, ['list']).output.trim().split('\n');

test('the Metal source that ships is the one that the shim runs', () => {
  expect(readFileSync(join(GENERATED, 'metal.embed'), 'utf8'), 'Run `npm run kernels`.').toBe(
    embeddedMetal(),
  );
});

test("the kernels keep Metal's address spaces apart, as C++ for OpenCL sees them", ({ skip }) => {
  const clang = (...args: string[]) => run(pinnedTool('python3'), ['-m', 'ziglang', 'clang', ...args]);
  const required = process.env.CI === 'true' && process.platform === 'linux';
  skip(!required && clang('--version').status !== 0, 'This needs .ci/requirements.txt.');
  const source = join(ROOT, 'tests/native/gpu/shim/address_spaces.clcpp');
  const flags = [
    '--target=spir64',
    '-cl-std=clc++2021',
    '-cl-no-stdinc',
    '-fsyntax-only',
    '-Wdouble-promotion',
  ];
  const check = (...more: string[]) =>
    clang(...flags, '-Wno-unknown-attributes', `-I${join(ROOT, 'native')}`, ...more, source);
  expect(check()).toEqual({ status: 0, output: '' });
  expect(check('-DPLANTED_MISTAKE').output).toContain("'__local Slots *'");
});

describe.skipIf(ON_WINDOWS)('on the shim, whose fibers need Linux or macOS', { timeout: TIMEOUT }, () => {
  test.for(names.map((name) => [name.replaceAll('_', ' '), name] as const))('%s', ([, name]) => {
    // A draw on the shim takes a hundred times as long as on the CPU, so the statistical suite stays light.
    const effort = FULL && /reference|real_vocabulary/.test(name) ? 'quick' : 'light';
    const { status, output } = run(program, [effort, name]);
    expect(output).toContain(`ok ${name}`);
    expect(status).toBe(0);
  });
});

describe.skipIf(process.platform !== 'linux')(
  "through a double of NVIDIA's Linux driver",
  { timeout: TIMEOUT },
  () => {
    const MIXED_BATCH = 'a_mixed_batch_takes_four_launches_and_one_wait_and_soon_no_memory';
    const DOWNLOAD = 'a_patch_changes_the_draw_and_never_the_row';
    const NO_LEAKS = 'libcuda: 0 never released';

    async function onDouble(fault = '') {
      const env = { GESSO_TEST_DEVICE: 'cuda', GESSO_FAKE_CUDA_AUDIT: '1', GESSO_FAKE_CUDA_FAIL: fault };
      return { ...(await cudaDouble()), ...env };
    }

    test.for([
      MIXED_BATCH,
      DOWNLOAD,
      'masks_add_no_launch_and_no_wait_and_equal_ones_are_uploaded_once',
      'a_draw_owes_nothing_to_its_batch_mates_or_to_waves',
      'the_model_is_awaited_once_and_after_the_launches_only_if_they_follow_it',
      'a_floored_canvas_token_is_never_drawn',
    ])('%s, and all is released at exit', async (name) => {
      const { status, output } = run(program, ['light', name], await onDouble());
      expect(output).toContain(`ok ${name}`);
      expect(output).toContain(NO_LEAKS);
      expect(status).toBe(0);
    });

    test.for([
      ['cuInit', 'start'],
      ['cuDeviceGet', 'find a card'],
      ['cuDevicePrimaryCtxRetain', 'open the card'],
      ['cuModuleLoadData', 'compile the sampling kernels'],
      ['cuModuleGetFunction:3', 'find a sampling kernel'],
      ['cuStreamCreate', 'create a stream'],
      ['cuEventCreate', 'create an event'],
      ['cuMemAlloc_v2:2', 'allocate memory for sampling'],
      ['cuMemHostAlloc', 'pin memory for sampling'],
      ['cuMemHostGetDevicePointer_v2', 'map pinned memory'],
      ['cuMemcpyHtoDAsync_v2', 'copy to the card'],
      ['cuLaunchKernel:1', 'launch a sampling kernel'],
      ['cuStreamSynchronize:1', 'finish sampling'],
      ['cuMemcpyDtoHAsync_v2', 'copy from the card'],
    ])('a failure of %s is named, and leaks nothing', async ([fault, action]) => {
      const { status, output } = run(program, ['light', DOWNLOAD], await onDouble(fault));
      expect(output).toContain(`CUDA could not ${action}: a planted fault (999)`);
      expect(output).toContain(NO_LEAKS);
      expect(status).toBe(1);
    });

    test.runIf(FULL)('the tuning program runs to its end', async () => {
      const { status, output } = run(await buildGpuTuner(), ['small'], await onDouble());
      expect(output).toMatch(/^canvas, threads 128, slice 8192/m);
      expect(output).not.toContain('nan');
      expect(status).toBe(0);
    });
  },
);
