import { spawnSync } from 'node:child_process';
import { beforeAll, describe, expect, test } from 'vitest';
import { buildNative } from '../../../../../scripts/native/build.ts';
import { FULL } from '../../../../support/full.ts';
import { doubles, HAS_DOUBLES } from './support/doubles.ts';

const AUDIT = { GESSO_FAKE_APPLE_AUDIT: '1', GESSO_FAKE_CUDA_AUDIT: '1' };

describe.runIf(HAS_DOUBLES)('against stand-ins for Apple and NVIDIA (skipped but on Linux)', () => {
  let env: Record<string, string>;
  let routerTests: string;
  beforeAll(async () => {
    env = await doubles();
    const own = ['tests/native/sampler/{harness,fixtures}.cpp', 'tests/native/backends/router_test.cpp'];
    routerTests = await buildNative({
      name: 'router-tests',
      sources: ['native/{platform,sampler}/**/*.cpp', ...own],
    });
  });

  /** Whatever happens in it, the process ends well and gives back all that it took. */
  function run(program: string, args: string[], variables = {}) {
    const { status, stdout, stderr } = spawnSync(program, args, {
      encoding: 'utf8',
      env: { ...env, ...AUDIT, ...variables },
    });
    expect(status, stdout + stderr).toBe(0);
    expect(stderr).toMatch(/apple: .* 0 never released/);
    expect(stderr).not.toMatch(/[1-9]\d* never released/);
    return stdout + stderr;
  }

  test('the router sends each row where it should, and waits once', () => {
    const output = run(routerTests, ['quick']);
    expect(output).toMatch(/^(accelerate in place\n){2}(metal in place\n){2}(cuda in place\n){2}/m);
  });

  test("Accelerate passes the CPU sampler's own tests", async () => {
    const sources = ['native/{platform,sampler}/**/*.cpp', 'tests/native/sampler/*.cpp'];
    const output = run(await buildNative({ name: 'sampler-tests', sources }), [FULL ? 'quick' : 'light']);
    expect(Number(/(\d+) vector calls/.exec(output)?.[1])).toBeGreaterThan(10_000);
  });

  test('Metal runs on a macOS that has only the older switch for safe math', () => {
    const output = run(routerTests, ['quick', 'sampling_goes_on_whatever_fails'], {
      GESSO_FAKE_APPLE: 'old',
    });
    expect(output).toContain('metal in place\nmetal in place');
  });

  test.for([
    ['GESSO_FAKE_APPLE', 'wrong-sums', 'cpu in place, accelerate off: it failed its self-test'],
    ['GESSO_FAKE_APPLE', 'no-device', 'cpu in place, metal off: it could not start: Metal found no GPU'],
    ['GESSO_FAKE_APPLE', 'compile', 'cpu in place, metal off: it could not start: .*compile.*error: planted'],
    [
      'GESSO_FAKE_APPLE',
      'threads',
      'cpu in place, metal off: it could not start: this GPU cannot run \\d+ threads',
    ],
    ['GESSO_FAKE_APPLE', 'misread', 'cpu in place, metal off: it failed its self-test: .* drew token'],
    ['GESSO_FAKE_APPLE', 'lost', 'cpu in place, metal off: it failed: .*GPU Timeout Error'],
    ['GESSO_FAKE_CUDA_FAIL', 'cuInit', 'cpu copied, cuda off: it could not start: '],
    ['GESSO_FAKE_CUDA_FAIL', 'cuStreamSynchronize:3', 'cpu copied, cuda off: it failed: '],
  ] as const)('with %s=%s a back end is off, says why, and tokens stay right', ([variable, fault, route]) => {
    const output = run(routerTests, ['quick', 'sampling_goes_on_whatever_fails'], { [variable]: fault });
    expect(output.match(new RegExp(`^${route}`, 'gm')), output).toHaveLength(2);
    expect(output.match(/ off: /g)).toHaveLength(2);
  });
});
