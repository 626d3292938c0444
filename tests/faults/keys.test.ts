import {
  cpSync,
  globSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { ApiControl } from '../../main/frontends/api/control.ts';
import { withSavedToken } from '../../main/models/hub/settings.ts';
import { MIGRATIONS } from '../../main/store/format/migrations.ts';
import { openDatabase } from '../../main/store/format/open.ts';
import { describeKeys } from '../../main/store/keys/keys.ts';
import { copyDatabase, editDatabase } from '../../main/store/sqlite/backups.ts';
import { readApiKey, writeApiSettings } from '../../main/store/tables/api-settings.ts';
import { mockServer } from '../inference/remotes/mock-server.ts';
import { gesso, temporaryHome } from '../support/home.ts';
import { fixtureHome, openHome } from './support/fixtures.ts';
import { hasKeyring, NO_KEYRING, startKeyring, useBus } from './support/keyring.ts';

const API_KEY = 'gesso-key-of-the-fixture';
const KEYS = [API_KEY, 'hf_key-of-the-fixture', 'sk-key-of-the-fixture'];
const HUB = 'https://huggingface.co';

/** The files of a closed data folder that hold any key. */
const holdersIn = (home: string) =>
  globSync('**/*', { cwd: home }).filter(
    (name) =>
      statSync(join(home, name)).isFile() && readFileSync(join(home, name)).includes('key-of-the-fixture'),
  );

/** With a key of each kind, one that was replaced but not overwritten, and two backups from before. */
function oldHome(format: number) {
  const home = fixtureHome(format);
  const path = join(home, 'gesso.db');
  editDatabase(path, (database) => {
    database.pragma('secure_delete = OFF');
    const save = database.prepare(`INSERT OR REPLACE INTO preferences VALUES ('hub.token ${HUB}', ?)`);
    for (const token of ['replaced-key-of-the-fixture'.repeat(500), KEYS[1]]) save.run(token);
  });
  mkdirSync(join(home, 'backups'));
  for (const name of [`2020-01-01T000000.000Z-format-${format}.db`, 'renamed.db'])
    copyDatabase(path, join(home, 'backups', name));
  return home;
}

async function keysOf(home: string) {
  const { database, library, remotes, close } = openHome(home);
  const hub = await withSavedToken({ ...library.hubSettings(), endpoint: HUB, token: null }, database);
  const keys = [await readApiKey(database), hub.token, (await remotes.server('gpu-box')).key];
  await close();
  return keys;
}

describe.each([7, 11])('an upgrade from format %i', (format) => {
  it('keeps every key, and leaves its bytes in keys.json alone', async () => {
    const home = oldHome(format);
    expect(await keysOf(home)).toEqual(KEYS);
    expect(holdersIn(home)).toEqual(['keys.json']);
  });

  it('does so too if it was cut short before its commit, and again just after', async () => {
    const home = oldHome(format);
    const path = join(home, 'gesso.db');
    expect(() => openDatabase(path, [...MIGRATIONS, 'NONSENSE'])).toThrow('NONSENSE');
    openDatabase(path).close();
    expect(await keysOf(home)).toEqual(KEYS);
    expect(holdersIn(home)).toEqual(['keys.json']);
  });
});

it.each(['keys.json', 'the row that says so'])(
  'an API with a key is never open, without %s',
  async (lost) => {
    const services = openHome(temporaryHome());
    writeApiSettings(services.database, { enabled: true, port: 0, key: API_KEY });
    if (lost === 'keys.json') rmSync(join(services.paths.home, lost));
    else services.database.exec(`DELETE FROM preferences WHERE name = 'api.key'`);
    const api = new ApiControl(services);
    onTestFinished(() => api.close());
    await api.update({});
    const { addresses, error } = api.status.value;
    if (lost === 'keys.json') {
      expect([addresses, error]).toEqual([[], expect.stringContaining('The key of the API is missing')]);
      const { code, stderr } = await gesso(['serve', '--port', '0'], { home: services.paths.home });
      expect([code, stderr]).toEqual([1, `gesso: ${error}\n`]);
    } else {
      expect((await fetch(`${addresses[0]}/v1/models`)).status).toBe(401);
    }
  },
);

it('with no credential store a key stays in its file, which is said once, and by the doctor', async ({
  skip,
}) => {
  skip(process.platform !== 'linux', 'Elsewhere it would reach the real store.');
  useBus();
  const [home, server] = [temporaryHome(), await mockServer('vllm')];
  const added = await gesso(['remote', 'add', server.url, '--key-stdin'], { home, input: KEYS[2] });
  const place = `1 key in ${join(home, 'keys.json')} (`;
  expect([added.code, added.stderr]).toEqual([0, expect.stringContaining(place)]);
  expect(holdersIn(home)).toEqual(['keys.json']);
  const { database, close } = openHome(home);
  expect(describeKeys(database)).toContain(place);
  await close();
  expect(readFileSync(join(home, 'logs', 'gesso.log'), 'utf8').split(place)).toHaveLength(2);
});

describe.skipIf(!hasKeyring)(`with a credential store. ${NO_KEYRING}`, () => {
  it('keys move there, and no file has them', async () => {
    const { secrets } = await startKeyring();
    const home = oldHome(11);
    await openHome(home).close();
    expect([secrets(), holdersIn(home)]).toEqual([KEYS, []]);
    expect(await keysOf(home)).toEqual(KEYS);

    const { remotes, database, trash, close } = openHome(home);
    expect(describeKeys(database)).toBe(`3 keys in the system's credential store`);
    await trash.remove({ kind: 'remote', id: remotes.list.value[0].name });
    writeApiSettings(database, { key: 'another-key-for-the-api' });
    await close();
    expect(secrets()).toEqual(['another-key-for-the-api', ...KEYS.slice(1)]);
    expect((await gesso(['trash', 'erase', '--all'], { home })).code).toBe(0);
    expect(secrets()).toEqual(['another-key-for-the-api', KEYS[1]]);
  });

  it('a moved folder keeps its key, a copy gets its own, and a store that hangs holds up neither start nor quit', async () => {
    const { secrets, daemon } = await startKeyring();
    const [first, moved, copy] = ['first', 'moved', 'copy'].map((name) => join(temporaryHome(), name));
    const visit = async (home: string, key?: string | null) => {
      const { database, close } = openHome(home);
      if (key !== undefined) writeApiSettings(database, { key });
      await close();
    };
    await visit(first, API_KEY);
    renameSync(first, moved);
    await visit(moved);
    expect(secrets()).toEqual([API_KEY]);
    cpSync(moved, copy, { recursive: true });
    await visit(copy, null);
    expect(secrets()).toEqual([API_KEY]);

    // Under another name, so that this process has not read the key before.
    const ledger = join(moved, 'keys.json');
    writeFileSync(ledger, readFileSync(ledger, 'utf8').replace('"id": "', '"id": "unread-'));
    daemon.kill('SIGSTOP');
    const services = openHome(moved);
    writeApiSettings(services.database, { enabled: true, port: 0 });
    const api = new ApiControl(services);
    expect(services.presets.create({ name: 'Meanwhile' }).name).toBe('Meanwhile');
    await api.close();
    expect(api.status.value.addresses).toEqual([]);
  });
});
