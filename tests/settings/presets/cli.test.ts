import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gesso, temporaryHome } from '../../support/home.ts';
import { randomModel } from '../../support/random-model.ts';
import { fixturePath, readFixture } from './support.ts';

test('a preset is imported, made the default, run, overridden and exported', async () => {
  const home = temporaryHome();
  const run = async (...args: string[]) => {
    const { code, stdout, stderr } = await gesso(args, { home });
    expect(code, stderr).toBe(0);
    return stdout;
  };
  const { settings, warnings } = readFixture('lm-studio-old.preset.json');
  const imported = await run('preset', 'import', fixturePath('lm-studio-old.preset.json'), '--json');
  expect(JSON.parse(imported)).toMatchObject({ name: 'Café helper', settings, warnings });

  const path = await randomModel('llama', { metadata: { 'general.sampling.xtc_threshold': 0.25 } });
  expect(await run('preset', 'use', 'CAFÉ HELPER', '-m', path)).toContain('now uses Café helper');
  const [, model = ''] = /^Café helper +yours +(\S+)$/m.exec(await run('preset', 'list')) ?? [];
  const shown = await run('preset', 'show', '-m', model);
  expect(shown).toMatch(/^temperature +the preset +0\.65$/m);
  expect(shown).toMatch(/^xtc_threshold +the model +0\.25$/m);

  const flags = [
    '--json',
    '--max-tokens',
    '2',
    '--top-k',
    '9',
    '--no-thinking',
    '--banned-phrases',
    'zzz',
    'Hi',
  ];
  const { settings: used } = JSON.parse(await run('run', '--preset', 'precise', ...flags));
  expect(used).toMatchObject({
    temperature: 0.2,
    stop: [],
    xtc_threshold: 0.25,
    top_k: 9,
    thinking: false,
    banned_phrases: ['zzz'],
  });

  const input = await run('preset', 'export', 'Café helper');
  const again = await gesso(['preset', 'import', '-', '--json'], { home, input });
  expect(JSON.parse(again.stdout)).toEqual({ ...JSON.parse(imported), name: 'Café helper 2', warnings: [] });

  expect(await run('preset', 'rm', 'café helper')).toBe('Deleted Café helper.\n');
  expect(await run('preset', 'show', '-m', model)).toContain('with no preset');
});

test.each([
  [['preset', 'import', join(import.meta.dirname, 'absent.json')], 'there is no such file'],
  [['preset', 'export', 'Precise', fixturePath('Modelfile')], 'it already exists'],
  [['run', '-m', 'absent.gguf', '--preset', 'Presice', 'Hi'], 'no preset called "Presice"'],
])('gesso %j fails with one line', async (args, cause) => {
  const { code, stdout, stderr } = await gesso(args);
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr).toMatch(/^gesso: .*\n$/);
  expect(stderr).toContain(cause);
});
