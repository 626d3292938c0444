import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { NODE_PATH, ROOT } from '../../../main/support/installation.ts';
import { temporaryHome } from '../../support/home.ts';
import { eventually } from '../../support/services.ts';

export const NO_KEYRING = 'It needs Linux, with dbus-daemon and gnome-keyring-daemon.';

export const hasKeyring =
  process.platform === 'linux' &&
  ['dbus-daemon', 'gnome-keyring-daemon'].every((name) => spawnSync(name, ['--version']).status === 0);

/** Lets Gesso use the credential store, on a session bus of the test's own that has none yet. */
export function useBus(folder = temporaryHome()) {
  vi.stubEnv('DBUS_SESSION_BUS_ADDRESS', `unix:path=${join(folder, 'bus')}`);
  vi.stubEnv('GESSO_KEYCHAIN', '');
  onTestFinished(() => void vi.unstubAllEnvs());
  return folder;
}

/** A real GNOME Keyring on that bus, in a temporary folder. The developer's own is never reached. */
export async function startKeyring() {
  const folder = useBus();
  const env = { ...process.env, HOME: folder, XDG_DATA_HOME: folder, XDG_RUNTIME_DIR: folder };
  // With no folder of services, the bus starts no program by itself.
  writeFileSync(
    join(folder, 'bus.conf'),
    `<busconfig><listen>${env.DBUS_SESSION_BUS_ADDRESS}</listen><policy context="default">
     <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`,
  );
  const bus = spawn('dbus-daemon', ['--config-file', join(folder, 'bus.conf'), '--print-address'], { env });
  onTestFinished(() => void bus.kill());
  await once(bus.stdout, 'data');
  const daemon = spawn('gnome-keyring-daemon', ['--foreground', '--unlock', '--components=secrets'], { env });
  onTestFinished(() => void daemon.kill('SIGKILL'));
  daemon.stdin.end('password');

  const script = `
    const { Entry, findCredentials } = require('@napi-rs/keyring');
    new Entry('Probe', 'probe', { linux: { store: 'secret-service' } }).setPassword('ready');
    console.log(JSON.stringify(findCredentials('Gesso').map(({ password }) => password).sort()));`;
  const secrets = () =>
    JSON.parse(spawnSync(NODE_PATH, ['-e', script], { env, cwd: ROOT, encoding: 'utf8' }).stdout || 'null');
  await eventually(secrets);
  return { secrets, daemon };
}
