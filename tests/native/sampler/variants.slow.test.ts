import { describe, expect, test } from 'vitest';
import { requireQemu, requireSanitizer } from '../../support/native-tools.ts';
import { build, names, run, TIMEOUT } from './program.ts';

/** What the tests that start threads need. */
const THREADED = [
  'native/platform/*.cpp',
  'native/sampler/{host,sampler}.cpp',
  'native/sampler/{core,cpu,reference}/*.cpp',
  'tests/native/sampler/{harness,fixtures,canvas_test,state_test}.cpp',
];

describe("the sampler's tests", { timeout: TIMEOUT }, () => {
  test('are clean under ASan and UBSan', async (context) => {
    requireSanitizer(context, 'address,undefined');
    expect(run(await build('asan'), 'light')).toContain(`${names.length} ran, 0 failed`);
  });

  test('are clean under TSan, where they use threads', async (context) => {
    requireSanitizer(context, 'thread');
    const program = await build('tsan', THREADED);
    const threaded = names.filter((name) => name.startsWith('threads_'));
    expect(threaded.length).toBeGreaterThan(1);
    for (const name of threaded) expect(run(program, 'quick', name)).toContain(`ok ${name}`);
  });

  test('pass on NEON, under qemu-user', async (context) => {
    requireQemu(context);
    const output = run('qemu-aarch64', await build('aarch64'), 'light');
    expect(output).toContain('targets: portable neon');
    expect(output).toContain(`${names.length} ran, 0 failed`);
  });
});
