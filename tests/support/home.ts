import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { NODE_PATH, ROOT } from '../../main/support/installation.ts';

interface RunOptions {
  home?: string;
  input?: string;
  env?: Record<string, string | undefined>;
}

export interface RunResult {
  /** Null when a signal killed it. */
  code: number | null;
  stdout: string;
  stderr: string;
}

const cleanUps: (() => void)[] = [];
afterAll(() => {
  for (const cleanUp of cleanUps.splice(0).reverse()) cleanUp();
});

/** An empty folder, removed after the last test of the file. */
export function temporaryHome() {
  const home = mkdtempSync(join(tmpdir(), 'gesso-test-'));
  cleanUps.push(() => {
    rmSync(home, { recursive: true, force: true, maxRetries: 3 });
  });
  return home;
}

/** Starts the command line and leaves it running: `output` grows as it prints. */
export function startGesso(args: string[], { home = temporaryHome(), input = '', env }: RunOptions = {}) {
  const child = spawn(NODE_PATH, [join(ROOT, 'main', 'frontends', 'cli', 'main.ts'), ...args], {
    env: { ...process.env, GESSO_HOME: home, ...env },
  });
  cleanUps.push(() => child.kill());
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
  // A command may well exit without reading its input.
  child.stdin.on('error', () => undefined).end(input);
  const finished = new Promise<RunResult>((resolve, reject) => {
    child.on('error', reject).on('close', (code) => {
      resolve({ code, ...output });
    });
  });
  return { child, output, finished };
}

/** Runs the command line to its end, in a fresh data folder unless given one. */
export function gesso(args: string[], options?: RunOptions) {
  return startGesso(args, options).finished;
}

/** Starts `gesso web` on a free port. `address` is the launch address, secret included. */
export async function startWeb(options?: RunOptions) {
  const running = startGesso(['web', '--port', '0'], options);
  const address = await new Promise<string>((resolve, reject) => {
    running.child.stdout.on('data', () => {
      if (running.output.stdout.endsWith('\n')) resolve(running.output.stdout.trim());
    });
    running.finished.then(({ stderr }) => {
      reject(new Error(`gesso web exited: ${stderr}`));
    }, reject);
  });
  const stop = (signal: NodeJS.Signals = 'SIGTERM') => {
    running.child.kill(signal);
    return running.finished;
  };
  return { ...running, address, stop };
}
