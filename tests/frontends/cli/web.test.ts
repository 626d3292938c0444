import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { gesso, startGesso, startWeb, temporaryHome } from '../../support/home.ts';
import { listenOnLoopback } from '../../support/mock-hub.ts';
import { eventually } from '../../support/services.ts';

const ADDRESS = /^http:\/\/127\.0\.0\.1:\d+\/#secret=[\w-]+\n$/;
const onLinux = it.runIf(process.platform === 'linux');

it.skipIf(process.platform === 'win32').each(['SIGINT', 'SIGTERM'] as const)(
  'prints its address alone, serves the app, and leaves cleanly on %s (needs POSIX signals)',
  async (signal) => {
    const { address, stop } = await startWeb();
    expect(await (await fetch(address)).text()).toContain('<title>Gesso</title>');
    expect(await stop(signal)).toEqual({ code: 0, stdout: expect.stringMatching(ADDRESS), stderr: '' });
  },
);

it('names a port that is taken', async () => {
  const { origin, close } = await listenOnLoopback();
  onTestFinished(close);
  const { port } = new URL(origin);
  expect(await gesso(['web', '--port', port])).toEqual({
    code: 1,
    stdout: '',
    stderr: `gesso: Port ${port} is already in use. Choose another with --port.\n`,
  });
});

onLinux(
  'hands the browser a one-time address with --open, and says so if that fails (needs xdg-open)',
  async () => {
    const folder = temporaryHome();
    writeFileSync(join(folder, 'xdg-open'), `#!/bin/sh\necho "$1" > "$0.address"\nexit 3\n`, { mode: 0o755 });
    const env = { PATH: `${folder}${delimiter}${process.env.PATH}` };
    const { child, output, finished } = startGesso(['web', '--port', '0', '--open'], { env });
    await eventually(() => output.stderr.includes('No browser could be opened'));
    const { origin, hash } = new URL(output.stdout);
    const handed = readFileSync(join(folder, 'xdg-open.address'), 'utf8').trim();
    expect(handed).not.toContain(hash.replace('#secret=', ''));
    expect(new URL(handed).origin).toBe(origin);
    expect((await fetch(handed, { redirect: 'manual' })).headers.get('Location')).toBe(`/${hash}`);
    child.kill();
    await finished;
  },
);

onLinux(
  'with no command and no display, says so in one line and serves a browser (needs DISPLAY)',
  async () => {
    const { child, output, finished } = startGesso([], {
      env: { DISPLAY: undefined, WAYLAND_DISPLAY: undefined },
    });
    await eventually(() => output.stdout);
    child.kill();
    const { code, stdout, stderr } = await finished;
    expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringMatching(ADDRESS) });
    expect(stderr).toMatch(/^Serving Gesso to a browser.*because there is no display\.\n/);
  },
);
