import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { NODE_PATH, ROOT } from '../../../../main/support/installation.ts';

const MODULE = new URL('../../../../main/engine/process/hardware/node-llama-cpp.ts', import.meta.url);

// The wrapper names a file inside node-llama-cpp, which an upgrade may move.
test.runIf(process.platform === 'linux')('the CPU build opens without a process to try it', async () => {
  const script = `
    import { subscribe } from 'node:diagnostics_channel';
    import { importNodeLlamaCpp } from ${JSON.stringify(MODULE)};
    subscribe('child_process', () => process.exit(3));
    const { getLlama } = await importNodeLlamaCpp();
    console.log((await getLlama({ gpu: false, build: 'never' })).buildType);`;
  const { stdout } = await promisify(execFile)(NODE_PATH, ['--input-type=module', '-e', script], {
    cwd: ROOT,
  });
  expect(stdout).toBe('prebuilt\n');
});
