import { execFile, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { NODE_PATH } from '../../main/support/installation.ts';
import { temporaryHome } from '../support/home.ts';
import { testServices } from '../support/services.ts';

it('a message is synced before it is acknowledged, a reply at its end, and no token waits for the disk', async ({
  skip,
}) => {
  const calls = join(temporaryHome(), 'calls');
  // Without -f it follows main's own thread alone.
  const trace = ['-qq', '-y', '-e', 'trace=fsync,fdatasync,write', '-o', calls];
  skip(spawnSync('strace', [...trace, 'true']).status !== 0, 'It needs strace, and the right to trace.');
  const { home, model, database, close } = await testServices();
  expect(database.pragma('fullfsync', { simple: true })).toBe(1);
  await close();

  const sender = join(import.meta.dirname, 'support', 'sender.ts');
  await promisify(execFile)('strace', [...trace, NODE_PATH, sender, home, model]);
  const stretches = readFileSync(calls, 'utf8').split('"MARK ').slice(1);
  const synced = stretches.map((text) => [/\w+/.exec(text)[0], /sync\(\d+<.*gesso\.db-wal>/.test(text)]);
  expect(Object.fromEntries(synced)).toMatchObject({ send: true, stream: false, stop: true });
});
