import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { describe, expect, test } from 'vitest';
import { loadOptionsSchema } from '../../contract/load-options.ts';
import { unusedOptions } from '../../main/engine/process/load/fit.ts';
import { addLoadFlags, loadOptionsFromFlags } from '../../main/frontends/cli/load-flags.ts';
import { readPreset } from '../../main/settings/presets/import/read-preset.ts';
import { ROOT } from '../../main/support/installation.ts';
import { fileWith, GGUF } from '../models/fixtures.ts';
import { EXACT, startEngine } from '../support/engine.ts';
import { gesso, temporaryHome } from '../support/home.ts';
import { LOAD_ROWS } from '../support/load-options.ts';
import { roomyModel } from '../support/services.ts';

const TABLE_LINES = globSync('docs/**/*.md', { cwd: ROOT })
  .flatMap((path) => readFileSync(join(ROOT, path), 'utf8').split('\n'))
  .filter((line) => line.startsWith('|'));

const KINDS = {
  autoregressive: { family: 'autoregressive' },
  diffusion: { family: 'masked' },
  'masked-lm': { family: 'masked-lm' },
  embedding: { family: 'autoregressive', pooling: 'mean' },
} as const;

function loadCommand() {
  const command = new Command().exitOverride().configureOutput({ outputError: () => undefined });
  addLoadFlags(command);
  return command;
}

const parseFlags = (...flags: string[]) =>
  loadOptionsFromFlags(loadCommand().parse(flags, { from: 'user' }).opts());

describe.each(LOAD_ROWS)('$name', ({ name, value, schema, label, help, flag, fallback, ...row }) => {
  const [long, placeholder] = flag?.split(' ') ?? [];

  test('is in the schema, with its fallback among the values that it takes', () => {
    expect(loadOptionsSchema.parse({ [name]: value })).toEqual({ [name]: value });
    expect(loadOptionsSchema.safeParse({ [name]: fallback }).success).toBe(true);
    expect(loadOptionsSchema.safeParse({ [name]: [null] }).success).toBe(false);
  });

  test.skipIf(flag === null)('is set by its flag, which the help explains', () => {
    const typed = Array.isArray(value) ? `${value[0].path}:${value[0].scale}` : String(value);
    const text = placeholder === '<file>' ? fileWith('option.txt', typed) : typed;
    const flags = schema.type === 'boolean' ? [value ? long : `--no-${long.slice(2)}`] : [long, text];
    expect(parseFlags(...flags)).toEqual({ [name]: value });
    expect(loadCommand().helpInformation().replaceAll(/\s+/g, ' ')).toContain(`${flag} ${help}`);
  });

  test('is reported by just those kinds of model that have no use for it', () => {
    for (const [kind, traits] of Object.entries(KINDS)) {
      const outcomes = unusedOptions({ name: 'm', ...traits, options: { [name]: value } });
      const warning = { kind: 'model.options.unused', message: expect.stringContaining(name) };
      expect(outcomes).toMatchObject(row.appliesTo?.includes(kind) === false ? [warning] : []);
    }
  });

  test('comes with an imported preset, unless presets may not carry it', () => {
    const file = Buffer.from(JSON.stringify({ gessoPreset: 1, load: { [name]: value } }));
    const { load, warnings } = readPreset('mine.json', file);
    const refusal = [{}, [expect.stringContaining(`${name} was left out`)]];
    expect([load, warnings]).toEqual(row.inPresets === 'refused' ? refusal : [{ [name]: value }, []]);
  });

  test('has a row in the manual, with its flag and its fallback', () => {
    const found = TABLE_LINES.find((line) => line.startsWith(`| ${label} `) && line.includes(`\`${name}\``));
    expect(found ?? 'no row').toContain(long ?? 'None');
    if (fallback !== undefined) expect(found).toContain(`\`${fallback}\``);
  });
});

test('no flag sets nothing, and --cache-type sets each half that has no flag of its own', () => {
  expect(parseFlags()).toEqual({});
  expect(parseFlags('--cache-type-v', 'f32', '--cache-type', 'q8_0')).toEqual({
    cacheTypeK: 'q8_0',
    cacheTypeV: 'f32',
  });
});

test.each([
  ['--threads', '0', 'It must be a whole number from 1 to 512.'],
  ['--gpu-layers', 'all', 'It must be a whole number from 0 up.'],
  ['--idle-minutes', '', 'It is empty.'],
  ['--affinity', 'tight', 'It must be off, compact, node:N'],
  ['--cache-type', 'q3', 'Allowed choices are f32, f16'],
  ['--chat-template-file', 'nowhere.jinja', 'It cannot be read'],
])('%s refuses "%s"', (flag, text, reason) => {
  expect(() => parseFlags(flag, text)).toThrow(reason);
});

test('`gesso models show` has a line for each option that the model uses', async () => {
  const home = temporaryHome();
  await gesso(['pull', fileWith('tiny.gguf', GGUF)], { home });
  const { stdout } = await gesso(['models', 'show', 'tiny', '--idle-minutes', '0.5'], { home });
  const names = stdout.split('\n').map((line) => line.split(' ')[0].replaceAll('-', ''));
  const used = LOAD_ROWS.filter(({ appliesTo }) => appliesTo?.includes('autoregressive') ?? true);
  expect(names.slice(1, -3)).toEqual(used.map(({ name }) => name.toLowerCase()));
  expect(stdout).toMatch(/^idle-minutes +0\.5 +the flag$/m);
  expect(stdout).toMatch(/^prompt-cache-mb +4096 +automatic$/m);
});

test('a loaded model serves other options only if none that differs needs a reload', async () => {
  const { engine, model } = startEngine(await roomyModel());
  await engine.load(model);
  const serves = (change: object) =>
    engine.placementOf({ ...model, options: { ...EXACT, ...change } }) !== null;
  for (const { name, value, fallback, reloads } of LOAD_ROWS) {
    expect(serves({ [name]: value }), name).toBe(!reloads);
    if (fallback !== undefined) expect(serves({ [name]: fallback }), name).toBe(true);
  }
});

test('a prompt on disk serves a later load, unless an option that keys the cache differs', async () => {
  const [path, cacheFolder] = [await roomyModel(), temporaryHome()];
  async function reused(change: object) {
    const { engine, ask } = startEngine(path, { ...EXACT, contextLength: 2048, ...change }, { cacheFolder });
    const { usage } = await ask('Once upon a time. '.repeat(40), { max_tokens: 1 });
    await engine.close();
    return usage.cached_tokens;
  }
  await reused({});
  expect(await reused({ threads: 2, cacheTypeK: 'f16' })).toBeGreaterThan(0);
  for (const { name, value } of LOAD_ROWS.filter(({ keysPromptCache }) => keysPromptCache))
    expect(await reused({ [name]: value }), name).toBe(0);
});
