import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '../../support/errors.ts';
import { ROOT } from '../../support/installation.ts';
import { hasDisplay } from '../web/open-browser.ts';
import { canDownloadElectron, downloadElectron, installedElectron } from './electron-binary.ts';
import { READY_LINE } from './ready-line.ts';

export { installedElectron };

/** `reason` is a clause that starts in lower case, for the caller to finish. */
export type Launch = { opened: true } | { opened: false; reason: string };

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const KEPT_STDERR_CHARACTERS = 8000;

/** Runs the desktop app, from plain Node, until it quits. Throws if it opened and then failed. */
export async function launchDesktop(): Promise<Launch> {
  if (!hasDisplay()) return { opened: false, reason: 'there is no display' };
  if (!existsSync(join(ROOT, 'dist', 'main', 'frontends', 'desktop', 'main.js'))) {
    throw new Error('The app is not built yet. Run: npm start');
  }
  try {
    if (installedElectron() === null && canDownloadElectron()) await downloadElectron();
  } catch (error) {
    return { opened: false, reason: `Electron could not be downloaded (${messageOf(error)})` };
  }
  const electron = installedElectron();
  return electron === null ? { opened: false, reason: 'Electron is not installed' } : runElectron(electron);
}

async function runElectron(electron: string): Promise<Launch> {
  const child = spawn(electron, [ROOT], {
    // Editors built on Electron leak this variable, which would make ours run as a plain Node.
    env: { ...process.env, ELECTRON_RUN_AS_NODE: undefined },
    stdio: ['ignore', 'pipe', 'pipe'],
    // Electron quits cleanly on one signal and dies on a second, so it must hear Ctrl-C from us alone.
    detached: process.platform !== 'win32',
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
  // Chromium writes harmless errors all the time. They are of interest only if it stops.
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    output.stderr = (output.stderr + text).slice(-KEPT_STDERR_CHARACTERS);
  });

  const stop = (): void => {
    if (!child.killed) child.kill('SIGTERM');
  };
  for (const signal of STOP_SIGNALS) process.on(signal, stop);
  try {
    await once(child, 'close');
  } catch (error) {
    return { opened: false, reason: `Electron could not start (${messageOf(error)})` };
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
  }

  if (child.exitCode === 0 || child.killed) return { opened: true };
  const cause = lastWords(output.stderr) ?? child.signalCode ?? `exit code ${String(child.exitCode)}`;
  if (output.stdout.includes(READY_LINE)) throw new Error(`The app stopped: ${cause}`);
  return {
    opened: false,
    reason: sandboxTrouble(output.stderr, electron) ?? `Electron could not start (${cause})`,
  };
}

/** The last line that was printed, without Chromium's [pid:time:level:file] prefix. */
function lastWords(stderr: string): string | undefined {
  return stderr
    .match(/\S.*/g)
    ?.at(-1)
    ?.replace(/^\[.*?\] /, '');
}

/** The sandbox is what contains a model's untrusted output, so we name the cure and never run without it. */
function sandboxTrouble(stderr: string, electron: string): string | undefined {
  if (stderr.includes('Running as root')) return 'Electron cannot use its sandbox as root';
  if (!/SUID sandbox|No usable sandbox/.test(stderr)) return undefined;
  const helper = JSON.stringify(join(dirname(electron), 'chrome-sandbox'));
  return `Electron's sandbox is not set up (the cure: sudo chown root ${helper} && sudo chmod 4755 ${helper})`;
}
