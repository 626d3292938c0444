// The ways in which an adapter comes to be a model's or a preset's.
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, relative } from 'node:path';
import { Command } from 'commander';
import { describe, expect, test } from 'vitest';
import { addLoadFlags, loadOptionsFromFlags } from '../../../main/frontends/cli/load-flags.ts';
import { readPreset } from '../../../main/settings/presets/import/read-preset.ts';
import { randomAdapter } from '../../support/adapter.ts';
import { gesso, temporaryHome } from '../../support/home.ts';
import { roomyModel } from '../../support/services.ts';
import { folderWith, GGUF } from '../fixtures.ts';
import { environmentOf, inOllama } from '../other-apps.ts';
import { FIXTURES } from './support.ts';

const ADAPTER = readFileSync(await randomAdapter(await roomyModel()));

describe('--lora', () => {
  function adaptersFrom(...flags: string[]) {
    const command = new Command().exitOverride().configureOutput({ outputError: () => undefined });
    addLoadFlags(command);
    return loadOptionsFromFlags(command.parse(flags, { from: 'user' }).opts()).adapters;
  }
  const inFolder = (name: string) => join(folderWith({ [name]: '' }), name);

  test.each([
    ['PATH', 1],
    ['PATH:0.5', 0.5],
    ['PATH:0,5', 0.5],
    ['PATH: -.25', -0.25],
    ['"PATH":2', 2],
    [' "PATH:2" ', 2],
  ])('reads %s', (spelling, scale) => {
    const path = inFolder('my style.gguf');
    expect(adaptersFrom('--lora', spelling.replace('PATH', path))).toEqual([{ path, scale }]);
  });

  test('makes paths absolute, keeps the order of several, and has a twin for none', () => {
    const path = inFolder('a.gguf');
    expect(adaptersFrom('--lora', relative('.', path), '--lora', '~:3')).toEqual([
      { path, scale: 1 },
      { path: homedir(), scale: 3 },
    ]);
    expect(adaptersFrom('--no-lora')).toEqual([]);
  });

  test.skipIf(process.platform === 'win32')('takes a colon for part of a name that exists', () => {
    const path = inFolder('step:2');
    expect(adaptersFrom('--lora', path)).toEqual([{ path, scale: 1 }]);
    expect(adaptersFrom('--lora', `${path}:3`)).toEqual([{ path, scale: 3 }]);
  });

  test.each([
    ['', 'It is empty.'],
    ['PATH:', 'Its scale must be a number from -10 to 10.'],
    ['PATH:50%', 'Its scale must be a number from -10 to 10.'],
    ['PATH:11', 'Its scale must be a number from -10 to 10.'],
    ['PATH:1,000', 'Its scale could be 1 or 1000'],
    ['PATH.gone:1', 'a.gguf.gone.'],
    ['Q:\\gone\\b.gguf', 'Q:\\gone\\b.gguf.'],
  ])('refuses "%s"', (spelling, reason) => {
    expect(() => adaptersFrom('--lora', spelling.replace('PATH', inFolder('a.gguf')))).toThrow(reason);
  });

  test('refuses the same adapter twice', () => {
    const path = inFolder('a.gguf');
    expect(() => adaptersFrom('--lora', path, '--lora', `${path}:2`)).toThrow(
      'must not name an adapter twice',
    );
  });
});

describe('an imported preset', () => {
  const read = (text: string, folder?: string) => readPreset('mine', Buffer.from(text), folder);
  const naming = (adapters: unknown) => read(JSON.stringify({ gessoPreset: 1, load: { adapters } }));

  test('finds a Modelfile’s adapter from the file’s folder, and says so where that is not known', () => {
    const folder = folderWith({ 'my style.gguf': '' });
    const modelfile = 'FROM llama3.2\r\nADAPTER "./my style.gguf" # the voice\r\n';
    const adapters = [{ path: join(folder, 'my style.gguf'), scale: 1 }];
    expect(read(modelfile, folder)).toMatchObject({ load: { adapters }, warnings: [] });
    const { load, warnings } = read(modelfile);
    expect([load, warnings]).toEqual([
      {},
      [expect.stringMatching(/my style.gguf.* was left out.*Add it under Loading/)],
    ]);
  });

  test('leaves out a draft model on the network, and keeps one that is named', () => {
    const drafting = (draftModel: string) => read(JSON.stringify({ gessoPreset: 1, load: { draftModel } }));
    expect(drafting('small')).toMatchObject({ load: { draftModel: 'small' }, warnings: [] });
    const { load, warnings } = drafting('//files.invalid/share/a.gguf');
    expect([load, warnings]).toEqual([{}, [expect.stringContaining('a place on the network')]]);
  });

  test('keeps an adapter that is not on this computer, and says so', () => {
    expect(naming([{ path: 'Q:\\loras\\a.gguf', scale: '0,5' }])).toMatchObject({
      load: { adapters: [{ path: 'Q:\\loras\\a.gguf', scale: 0.5 }] },
      warnings: [expect.stringContaining('is not on this computer')],
    });
  });

  test.each([
    [String.raw`\\files.invalid\share\a.gguf`, 'a place on the network'],
    ['//files.invalid/share/a.gguf', 'a place on the network'],
    ['file://files.invalid/share/a.gguf', 'a place on the network'],
    [{ path: '/a.gguf', scale: 'strong' }, 'is not a plain number'],
    [{ path: '/a.gguf', scale: 99 }, 'must be a number from -10 to 10'],
    [{ scale: 1 }, 'names no file'],
  ])('leaves out %j', (adapter, reason) => {
    const { load, warnings } = naming([adapter]);
    expect([load, warnings]).toEqual([{}, [expect.stringContaining(reason)]]);
  });
});

test('an Ollama tag runs with its adapter, as its base does with --lora or with one that was saved', async () => {
  const user = folderWith({ 'style.gguf': ADAPTER });
  inOllama(user, 'library/base/latest', { model: GGUF });
  inOllama(user, 'library/tuned/latest', { model: GGUF, adapter: ADAPTER });
  const options = { home: temporaryHome(), env: environmentOf(user) };
  const reply = async (model: string, ...flags: string[]) => {
    const { code, stdout, stderr } = await gesso(
      ['run', '-m', model, '--temperature', '0', '--max-tokens', '12', ...flags, 'Hello'],
      options,
    );
    expect(code, stderr).toBe(0);
    return stdout;
  };
  const set = (path: string) => gesso(['models', 'set', 'base', '--lora', path], options);

  const tuned = await reply('tuned');
  expect(await reply('tuned', '--no-lora')).not.toBe(tuned);
  expect((await set(join(user, 'style.gguf'))).stdout).toMatch(/^adapters +style.gguf at 1 +this model$/m);
  expect(await set(join(FIXTURES, 'qwen35', 'plain'))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('for which a llama model has no place'),
  });
  expect(await reply('base')).toBe(tuned);
});
