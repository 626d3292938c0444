import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';

import { join } from 'node:path';
import { vi } from 'vitest';
import { ROOT } from '../../../main/support/installation.ts';

export const NO_LLAMA_SERVER =
  'llama-server is not on the PATH or in .cache/llama-server, where .ci/run installs it';

const INSTALLED = join(ROOT, '.cache', 'llama-server', 'bin', 'llama-server');

export function findLlamaServer() {
  if (existsSync(INSTALLED)) return INSTALLED;
  return spawnSync('llama-server', ['--version']).error ? undefined : 'llama-server';
}

/** A real llama-server on loopback, on one thread. */
export async function startLlamaServer(model: string, flags: string[]) {
  const binary = findLlamaServer();
  if (binary === undefined) throw new Error(NO_LLAMA_SERVER);
  const place = ['--host', '127.0.0.1', '--port', '0', '--threads', '1', '--gpu-layers', '0'];
  const child = spawn(binary, ['--model', model, ...place, ...flags], {
    env: { ...process.env, MKL_NUM_THREADS: '1', OMP_NUM_THREADS: '1' },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  child.stderr.on('data', (text: Buffer) => (log += text.toString()));
  const closed = once(child, 'close');
  const stop = async () => {
    child.kill('SIGKILL');
    await closed;
  };
  const readyAt = async () => {
    if (child.exitCode !== null || child.signalCode !== null) throw new Error(`llama-server exited:\n${log}`);
    const url = /listening on (http:\S+)\s/.exec(log)?.[1];
    return url && (await fetch(`${url}/health`)).ok && url;
  };
  const url = await vi.waitUntil(readyAt, { timeout: 60_000, interval: 50 }).catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  return { url, stop };
}
