import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { installedElectron, launchDesktop } from '../../../main/frontends/desktop/launch.ts';
import { READY_LINE } from '../../../main/frontends/desktop/ready-line.ts';
import { ROOT } from '../../../main/support/installation.ts';
import { startGesso, temporaryHome } from '../../support/home.ts';

/** Puts a shell script where Electron's executable is looked for, and returns its folder. */
function fakeElectron(script: string, mode = 0o755) {
  const folder = temporaryHome();
  writeFileSync(join(folder, 'electron'), `#!/bin/sh\ncd "${folder}"\n${script}\n`, { mode });
  vi.stubEnv('ELECTRON_OVERRIDE_DIST_PATH', folder);
  return folder;
}

describe.runIf(process.platform === 'linux')('launching (on Linux, where a script can stand in)', () => {
  beforeEach(() => void vi.stubEnv('DISPLAY', ':99'));
  afterEach(() => void vi.unstubAllEnvs());

  test('runs the app with the sandbox on, and not as a plain Node', async () => {
    const folder = fakeElectron('echo "$* [$ELECTRON_RUN_AS_NODE]" > seen');
    vi.stubEnv('ELECTRON_RUN_AS_NODE', '1');
    expect(await launchDesktop()).toEqual({ opened: true });
    expect(readFileSync(join(folder, 'seen'), 'utf8')).toBe(`${ROOT} []\n`);
  });

  test('with no display, `gesso` says so in one line and serves the app to a browser', async () => {
    const folder = fakeElectron('touch started');
    const { output } = startGesso([], { env: { DISPLAY: '', WAYLAND_DISPLAY: '' } });
    await expect.poll(() => output.stdout, { timeout: 60_000 }).toMatch(/^http:\S+\n$/);
    expect(await (await fetch(output.stdout.trim())).text()).toContain('<title>Gesso</title>');
    expect(output.stderr.match(/no display/g)).toHaveLength(1);
    expect(existsSync(join(folder, 'started'))).toBe(false);
  });

  test.each([
    [
      '[1:FATAL:a.cc(1)] The SUID sandbox helper binary was found, but is not configured correctly.',
      /chmod 4755 .*chrome-sandbox/,
    ],
    ['[1:FATAL:a.cc(1)] Running as root without --no-sandbox is not supported.', /sandbox as root/],
    ['[1:ERROR:a.cc(1)] Missing X server', /^Electron could not start \(Missing X server\)$/],
    ['', /exit code 3/],
  ])('names the cause, and does not try again, when Electron exits with "%s"', async (words, reason) => {
    const folder = fakeElectron(`echo run >> runs; echo '${words}' >&2; exit 3`);
    expect(await launchDesktop()).toEqual({ opened: false, reason: expect.stringMatching(reason) });
    expect(readFileSync(join(folder, 'runs'), 'utf8')).toBe('run\n');
  });

  test('names the cause when the executable cannot be run', async () => {
    fakeElectron('', 0o644);
    expect(await launchDesktop()).toEqual({ opened: false, reason: expect.stringContaining('EACCES') });
  });

  test('a crash after the app opened is a failure, not a reason to open a browser', async () => {
    fakeElectron(`echo ${READY_LINE}; kill -KILL $$`);
    await expect(launchDesktop()).rejects.toThrow('The app stopped: SIGKILL');
  });

  test('Ctrl-C asks the app to quit, and waits for it', async () => {
    const folder = fakeElectron(
      `trap 'sleep 0.2; touch saved; exit' TERM; touch started; for _ in $(seq 600); do sleep 0.1; done`,
    );
    const { child, finished } = startGesso([]);
    await expect.poll(() => existsSync(join(folder, 'started')), { timeout: 60_000 }).toBe(true);
    child.kill('SIGINT');
    expect(await finished).toEqual({ code: 0, stdout: '', stderr: '' });
    expect(existsSync(join(folder, 'saved'))).toBe(true);
  });

  test("a refused download, by Electron's real installer, becomes a short reason", async ({ skip }) => {
    skip(installedElectron() !== null, 'Electron is installed, so nothing would be downloaded.');
    const mirror = createServer((_request, response) => response.writeHead(403).end()).listen(0, '127.0.0.1');
    onTestFinished(() => void mirror.close());
    await once(mirror, 'listening');
    for (const name of ['npm_config_electron_mirror', 'ELECTRON_MIRROR']) {
      vi.stubEnv(name, `http://127.0.0.1:${mirror.address().port}/`);
    }
    vi.stubEnv('no_proxy', '127.0.0.1');
    vi.stubEnv('electron_config_cache', temporaryHome());
    expect(await launchDesktop()).toEqual({
      opened: false,
      reason: expect.stringMatching(
        /^Electron could not be downloaded \(Response code 403 .*127\.0\.0\.1.*\)$/,
      ),
    });
  });
});
