import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LoadOptions } from '../../contract/load-options.ts';
import { NODE_PATH, ROOT } from '../../main/support/installation.ts';

const HOST = '127.0.0.1';
/** Short, since launches are timed. */
const POLL_MS = 10;
const START_TIMEOUT_MS = 120_000;

export interface Served {
  path: string;
  options: Required<Pick<LoadOptions, 'contextLength' | 'threads' | 'parallel'>>;
  /** Whether each server may place the model as it likes. Otherwise it stays on the CPU. */
  onGpu?: boolean;
}

export interface Server {
  address: string;
  pid: number;
  stop: () => Promise<void>;
}

const SCRIPTS = {
  source: join(ROOT, 'main', 'frontends', 'cli', 'main.ts'),
  installed: join(ROOT, 'scripts', 'bootstrap', 'gesso.js'),
};

const placing = ({ onGpu }: Served): string[] => (onGpu ? [] : ['--gpu-layers', '0']);

/** Speculation is off, as it is in the peer. */
export function gessoCommand(
  script: keyof typeof SCRIPTS,
  command: 'serve' | 'run',
  model: Served,
  home: string,
): { program: string; args: string[]; env: NodeJS.ProcessEnv } {
  const { contextLength, threads, parallel } = model.options;
  const flags = ['--context-length', contextLength, '--threads', threads, '--parallel', parallel];
  const args = [SCRIPTS[script], command, '-m', model.path, ...placing(model), '--no-speculation', ...flags];
  return {
    program: NODE_PATH,
    args: args.map(String),
    env: { ...process.env, GESSO_HOME: home, GESSO_API_KEY: '' },
  };
}

export function startGesso(model: Served, home: string, extras: string[] = []): Promise<Server> {
  const { program, args, env } = gessoCommand('source', 'serve', model, home);
  return start(program, [...args, ...extras], { env });
}

/** As npm's `gesso` command starts it, from dist/. */
export function startInstalledGesso(model: Served, home: string): Promise<Server> {
  const { program, args, env } = gessoCommand('installed', 'serve', model, home);
  return start(program, args, { env });
}

/** With one cache for all slots, as by default and as in Gesso. It finds its CPU back end in the working folder. */
export function startPeer(
  model: Served,
  program: string,
  libraryFolder: string,
  extras: string[] = [],
): Promise<Server> {
  const { contextLength, threads, parallel } = model.options;
  const flags = ['--ctx-size', contextLength, '--threads', threads, '--parallel', parallel, '--kv-unified'];
  return start(program, ['-m', model.path, ...placing(model), '--no-webui', ...flags, ...extras], {
    cwd: libraryFolder,
    // A program that was built elsewhere names another folder.
    env: { ...process.env, LD_LIBRARY_PATH: libraryFolder },
  });
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, HOST);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

async function isHealthy(address: string): Promise<boolean> {
  const response = await fetch(`${address}/health`).catch(() => null);
  await response?.arrayBuffer();
  return response?.ok ?? false;
}

async function start(
  program: string,
  args: (string | number)[],
  where: { env?: NodeJS.ProcessEnv; cwd?: string },
): Promise<Server> {
  const port = await freePort();
  const child = spawn(program, [...args, '--host', HOST, '--port', port].map(String), {
    ...where,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => (log = (log + text).slice(-2000)));
  await once(child, 'spawn');
  const closed = once(child, 'close');
  const stop = async (): Promise<void> => {
    child.kill();
    await closed;
  };

  const address = `http://${HOST}:${port}`;
  const deadline = performance.now() + START_TIMEOUT_MS;
  while (!(await isHealthy(address))) {
    if (child.exitCode !== null || child.signalCode !== null || performance.now() > deadline) {
      await stop();
      throw new Error(`${program} did not start serving:\n${log}`);
    }
    await sleep(POLL_MS);
  }
  return { address, pid: child.pid ?? 0, stop };
}
