import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { HeaderFile } from '../../../../main/engine/process/load/header-file.ts';
import { spawnEngine, startEngineEarly } from '../../../../main/engine/supervisor/spawn-engine.ts';
import { EXACT, startEngine } from '../../../support/engine.ts';
import { temporaryHome } from '../../../support/home.ts';
import { randomModel } from '../../../support/random-model.ts';

test.runIf(process.platform === 'linux')(
  'a load asks node-llama-cpp only what no earlier load has',
  async () => {
    const home = temporaryHome();
    const path = join(home, 'model.gguf');
    const folders = { findingsPath: join(home, 'hardware.json'), headerFolder: join(home, 'headers') };
    async function load(options = EXACT) {
      const { engine, ask } = startEngine(path, options, folders);
      const { tokens, kinds } = await ask('Hello');
      const [{ placement, memory }] = engine.residency.value.models;
      const asked = readFileSync(`/proc/${engine.pid}/maps`, 'utf8').includes('llama-addon.node');
      await engine.close();
      return { asked, tokens, kinds, placement, memory };
    }

    copyFileSync(await randomModel('llama'), path);
    const first = await load();
    expect(first.asked).toBe(true);
    expect(await load()).toEqual({ ...first, asked: false });

    const shorter = await load({ ...EXACT, contextLength: 256 });
    expect(shorter).toMatchObject({ asked: true, tokens: first.tokens });
    expect(shorter.memory.ram).toBeLessThan(first.memory.ram);

    copyFileSync(await randomModel('lfm2'), path);
    expect((await load()).asked).toBe(true);
  },
);

test('a header that is kept on disk is used only while it is current and whole', () => {
  const folder = temporaryHome();
  const content = { size: 2n ** 60n, scale: NaN };
  new HeaderFile(folder, 'model', '1').write(content);
  expect(new HeaderFile(folder, 'model', '1').read()).toEqual(content);
  expect(new HeaderFile(folder, 'model', '2').read()).toBeUndefined();

  const path = join(folder, readdirSync(folder)[0]);
  const bytes = readFileSync(path);
  bytes[bytes.length - 4] ^= 1;
  writeFileSync(path, bytes);
  expect(new HeaderFile(folder, 'model', '1').read()).toBeUndefined();

  for (let index = 0; index < 70; index++) new HeaderFile(folder, `model ${index}`, '1').write(content);
  expect(readdirSync(folder)).toHaveLength(64);
});

test('an engine that was started early is handed out once, and is then its taker’s to end', () => {
  const endUnused = startEngineEarly();
  const [taken, next] = [spawnEngine(), spawnEngine()];
  endUnused();
  const { killed } = taken;
  for (const child of [taken, next]) child.kill('SIGKILL');
  expect(killed).toBe(false);
  expect(next.pid).not.toBe(taken.pid);
});
