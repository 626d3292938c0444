import { spawn, type ChildProcess } from 'node:child_process';
import { entryPoint, NODE_PATH } from '../../support/installation.ts';

/** Left alone, V8 lets over 150 MB of garbage build up under load, in memory that the model has more use for. */
const HEAP_FLAG = '--max-semi-space-size=2';

let early: ChildProcess | undefined;

/** A new engine process, or the one that `startEngineEarly` started. */
export function spawnEngine(): ChildProcess {
  const child = early;
  early = undefined;
  // If that one has failed, a new one fails in the same way, and its owner hears why.
  if (child?.pid !== undefined && child.exitCode === null && child.signalCode === null) return child;
  // Not `fork`, which a packaged Electron refuses.
  return spawn(NODE_PATH, [HEAP_FLAG, entryPoint('engine/process/main')], {
    // Nothing is written to standard input, which is the process's lifeline. The last pipe is the wire: on Windows
    // only an overlapped one can be written while a read waits.
    stdio: ['pipe', 'pipe', 'pipe', 'overlapped'],
    windowsHide: true,
  });
}

/**
 * For a command that is about to load a model: its engine starts while main still opens the services. Returns a
 * function that ends the process, unless it has been taken.
 */
export function startEngineEarly(): () => void {
  early = spawnEngine().on('error', () => undefined);
  return () => {
    early?.kill('SIGKILL');
    early = undefined;
  };
}
