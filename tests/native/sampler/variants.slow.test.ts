import { spawnSync } from 'node:child_process';
import { describe, expect, test, type TestContext } from 'vitest';
import { build, names, run, TIMEOUT } from './program.ts';

/** What the tests that start threads need. */
const THREADED = [
  'native/platform/*.cpp',
  'native/sampler/{host,sampler}.cpp',
  'native/sampler/{core,cpu,reference}/*.cpp',
  'tests/native/sampler/{harness,fixtures,canvas_test,state_test}.cpp',
];

/** CI runs on Linux with every tool, so there a missing one is a failure. */
function requireTools({ skip }: TestContext, present: boolean, missing: string) {
  if (present) return;
  if (process.env.CI === 'true' && process.platform === 'linux') throw new Error(missing);
  skip(missing);
}

function succeeds(program: string, args: string[], input?: string) {
  return spawnSync(program, args, { input }).status === 0;
}

function hasSanitizer(name: string) {
  const args = [`-fsanitize=${name}`, '-x', 'c++', '-', '-o', '/dev/null'];
  return process.platform !== 'win32' && succeeds('c++', args, 'int main() {}');
}

describe("the sampler's tests", { timeout: TIMEOUT }, () => {
  test('are clean under ASan and UBSan', async (context) => {
    requireTools(context, hasSanitizer('address,undefined'), 'The compiler has no AddressSanitizer.');
    expect(run(await build('asan'), 'light')).toContain(`${names.length} ran, 0 failed`);
  });

  test('are clean under TSan, where they use threads', async (context) => {
    requireTools(context, hasSanitizer('thread'), 'The compiler has no ThreadSanitizer.');
    const program = await build('tsan', THREADED);
    const threaded = names.filter((name) => name.startsWith('threads_'));
    expect(threaded.length).toBeGreaterThan(1);
    for (const name of threaded) expect(run(program, 'quick', name)).toContain(`ok ${name}`);
  });

  test('pass on NEON, under qemu-user', async (context) => {
    context.skip(process.arch === 'arm64', 'This CPU has run them on NEON itself.');
    const present = ['aarch64-linux-gnu-g++', 'qemu-aarch64'].every((tool) => succeeds(tool, ['--version']));
    requireTools(context, present, 'This needs the packages g++-aarch64-linux-gnu and qemu-user.');
    const output = run('qemu-aarch64', await build('aarch64'), 'light');
    expect(output).toContain('targets: portable neon');
    expect(output).toContain(`${names.length} ran, 0 failed`);
  });
});
