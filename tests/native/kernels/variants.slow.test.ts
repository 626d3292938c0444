import { describe, expect, test } from 'vitest';
import { requireQemu, requireSanitizer } from '../../support/native-tools.ts';
import { build, namesIn, run, TIMEOUT } from './program.ts';

describe("the kernels' tests", { timeout: TIMEOUT }, () => {
  test('are clean under ASan and UBSan', async (context) => {
    requireSanitizer(context, 'address,undefined');
    expect(run(await build('asan'), ['light'])).toContain(' ran, 0 failed');
  });

  test('are clean under TSan, where they use threads', async (context) => {
    requireSanitizer(context, 'thread');
    const program = await build('tsan');
    const threaded = namesIn(program).filter((name) => name.startsWith('threads_'));
    expect(threaded).not.toEqual([]);
    for (const name of threaded) expect(run(program, ['light', name])).toContain(`ok ${name}`);
  });

  test('pass on NEON, under qemu-user', async (context) => {
    requireQemu(context);
    const output = run('qemu-aarch64', [await build('aarch64'), 'light']);
    expect(output).toContain('targets: portable neon');
    expect(output).toContain(' ran, 0 failed');
  });
});
