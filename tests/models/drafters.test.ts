import { existsSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { filesAt } from '../../main/gguf/model-files.ts';
import type { TransferProgress } from '../../main/models/progress.ts';
import { openDatabase } from '../../main/store/format/open.ts';
import { writePreferences } from '../../main/store/tables/preferences.ts';
import { markPresetDeleted, savePreset } from '../../main/store/tables/presets.ts';
import { listTrash } from '../../main/store/tables/trash.ts';
import { sketch } from '../gguf/drafter-files.ts';
import { gesso } from '../support/home.ts';
import { filesIn, fileWith, folderWith, holds, setUp } from './fixtures.ts';

const Q4 = 'hf:acme/gemma:Q4_K_M';
const Q8 = 'hf:acme/gemma:Q8_0';
const DRAFTER = 'mtp-gemma-Q8_0.gguf';

async function withRepository(options: Parameters<typeof setUp>[0] = {}) {
  const context = await setUp(options);
  const { hub, library, progress, folder } = context;
  const [model, drafter] = [sketch('gemma'), sketch('assistant')];
  const publish = (more: Record<string, Buffer>) =>
    hub.publish('acme/gemma', { 'gemma-Q4_K_M.gguf': model, 'Q8_0/gemma-Q8_0.gguf': model, ...more });
  publish({ [`MTP/${DRAFTER}`]: drafter, 'MTP/mtp-gemma-BF16.gguf': sketch('assistant', { floats: 256 }) });
  const pull = (reference: string) => library.pull(reference, { onProgress: (step) => progress.push(step) });
  return { ...context, model, drafter, publish, pull, path: join(folder, 'acme/gemma/MTP', DRAFTER) };
}

function databaseIn(home: string) {
  const database = openDatabase(join(home, 'test.db'));
  onTestFinished(() => void database.close());
  return database;
}

describe('a download', () => {
  test('brings the best drafter, under one bar', async () => {
    const { pull, model, drafter, path, folder, progress, notes } = await withRepository();
    expect(filesAt((await pull(Q4)).path).drafter).toEqual([path]);
    expect(holds(path, drafter)).toBe(true);
    expect(filesIn(folder)).toEqual(['gemma-Q4_K_M.gguf', DRAFTER]);
    const steps = progress.filter(({ phase }) => phase === 'downloading');
    const total = model.length + drafter.length;
    expect(new Set(steps.map((step) => step.total))).toEqual(new Set([total]));
    const completed = steps.map((step) => step.completed);
    expect(completed).toEqual(completed.toSorted((one, other) => one - other));
    expect([completed.at(-1), notes()]).toEqual([total, []]);
  });

  test('takes a small file that is named like a model for the drafter that it is', async () => {
    const { publish, pull, drafter, folder } = await withRepository();
    publish({ 'gemma-assistant-Q8_0.gguf': drafter });
    await pull(Q8);
    expect(filesIn(folder)).toEqual(['gemma-Q8_0.gguf', 'gemma-assistant-Q8_0.gguf']);
  });

  test.each([':Q4_K_M', ':qwen-MTP-Q4_K_M.gguf', ''])(
    'takes a small file that is named like a drafter for the model that it is, asked for as "%s"',
    async (selector) => {
      const { hub, library, folder } = await setUp();
      hub.publish('acme/qwen', {
        'qwen-BF16.gguf': sketch('qwen', { floats: 65_536 }),
        'qwen-MTP-Q4_K_M.gguf': sketch('qwenWithHead'),
      });
      await library.pull(`hf:acme/qwen${selector}`);
      expect(filesIn(folder)).toEqual(['qwen-MTP-Q4_K_M.gguf']);
    },
  );

  test('from a repository that the catalogue has left names the one with a drafter', async () => {
    const { hub, library, pull, notes } = await withRepository();
    hub.publish('unsloth/Qwen3.5-2B-GGUF', { 'qwen-Q4_K_M.gguf': sketch('qwen') });
    await pull((await library.pull('hf:unsloth/Qwen3.5-2B-GGUF')).name);
    expect(notes()).toEqual([expect.stringContaining('`gesso pull hf:unsloth/Qwen3.5-2B-MTP-GGUF:Q4_K_M`')]);
  });

  test('passes over a drafter that does not fit, and says so if none does', async () => {
    const { publish, pull, folder, notes } = await withRepository();
    const misfit = { 'mtp-gemma.gguf': sketch('assistant', { tokens: 99 }) };
    publish(misfit);
    await pull(Q4);
    expect(notes()).toEqual([expect.stringMatching(/^No drafter was downloaded.*99 tokens/)]);
    publish({ ...misfit, 'eagle3-gemma.gguf': sketch('eagle3') });
    await pull(Q4);
    expect(filesIn(folder)).toEqual(['eagle3-gemma.gguf', 'gemma-Q4_K_M.gguf']);
  });

  test('of a model with its own head brings no other, and is not asked about again', async () => {
    const { hub, library, folder } = await setUp();
    hub.publish('acme/qwen', {
      'qwen-MTP-Q8_0.gguf': sketch('qwenWithHead'),
      'mtp-qwen.gguf': sketch('mtp'),
      'mmproj.gguf': sketch('projector'),
    });
    await library.pull('hf:acme/qwen');
    expect(filesIn(folder)).toEqual(['mmproj.gguf', 'qwen-MTP-Q8_0.gguf']);
    hub.requests.length = 0;
    await library.pull('hf:acme/qwen');
    expect(hub.requests).toEqual([]);
  });

  test('keeps the model when its drafter fails, and pulling again fetches only the drafter', async () => {
    const { hub, pull, resolve, path, notes, progress, drafter } = await withRepository();
    hub.faults.push({}, {}, { status: 404 });
    const model = await pull(Q4);
    expect(notes()).toEqual([
      expect.stringMatching(/^gemma is ready, but has no drafter.*`gesso pull gemma`/),
    ]);
    hub.requests.length = 0;
    expect([await resolve(Q4), hub.requests]).toEqual([model, []]);

    progress.length = 0;
    expect(await pull('gemma')).toEqual(model);
    expect(Math.max(...progress.map(({ total }) => total))).toBe(drafter.length);
    expect(filesAt(model.path).drafter).toEqual([path]);
  });

  test('that is stopped in the drafter goes on from there', async () => {
    const { hub, library, pull, model, drafter, path } = await withRepository();
    hub.faults.push({}, {}, { holdAt: 100 });
    const stop = new AbortController();
    const onProgress = ({ completed }: TransferProgress) => completed === model.length + 100 && stop.abort();
    await expect(library.pull(Q4, { signal: stop.signal, onProgress })).rejects.toThrow('aborted');
    expect(existsSync(path)).toBe(false);
    await pull(Q4);
    expect(hub.requests.at(-1)).toMatchObject({ to: 'storage', range: 'bytes=100-' });
    expect(holds(path, drafter)).toBe(true);
  });

  test.each([
    ['disk', { freeDiskBytes: 200e6 + 40_000 }, /Its drafter needs .* of disk space/],
    ['memory', { memoryBytes: 500e6 + 40_000 }, /too little memory for it/],
  ])('leaves out a drafter that the %s has no room for', async (_, machine, why) => {
    const { publish, pull, folder, notes } = await withRepository(machine);
    publish({ [DRAFTER]: sketch('assistant', { floats: 16_384 }) });
    await pull(Q4);
    expect([filesIn(folder), notes()]).toEqual([['gemma-Q4_K_M.gguf'], [expect.stringMatching(why)]]);
  });

  test('mends its own damaged drafter, and never replaces a file of the user’s', async () => {
    const { pull, path, drafter, notes } = await withRepository();
    await pull(Q4);
    truncateSync(path, drafter.length - 100);
    await pull(Q4);
    expect(holds(path, drafter)).toBe(true);
    writeFileSync(path, sketch('mtp'));
    await pull(Q4);
    expect(holds(path, sketch('mtp'))).toBe(true);
    expect(notes()[0]).toContain('is not Gesso’s to replace');
  });

  test('that is here already is returned when the hub is out of reach', async () => {
    const { hub, publish, pull, notes } = await withRepository();
    publish({});
    const model = await pull(Q4);
    await pull(Q4);
    expect(notes()).toEqual(['gemma is here already, and acme/gemma has no projector or drafter for it.']);
    await hub.close();
    expect([await pull(Q4), notes()]).toEqual([model, [expect.stringContaining('Could not reach')]]);
  });

  test.each(['eagle3-gemma.gguf', 'gemma-eagle3.gguf'])(
    'of a repository with only %s says what it is',
    async (name) => {
      const { hub, library, folder } = await setUp();
      hub.publish('acme/drafter', { [name]: sketch('eagle3') });
      await expect(library.pull('hf:acme/drafter')).rejects.toThrow(
        /drafters?, which speeds? up another model/,
      );
      expect(filesIn(folder)).toEqual([]);
    },
  );
});

describe('a downloaded drafter', () => {
  test('is shared by two quantisations, and goes with the last', async () => {
    const { pull, library, path, folder } = await withRepository();
    const [one, other] = await Promise.all([pull(Q4), pull(Q8)]);
    expect([one, other].map((model) => filesAt(model.path).drafter)).toEqual([[path], [path]]);
    await library.remove(one.name);
    expect(filesIn(folder)).toEqual(['gemma-Q8_0.gguf', DRAFTER]);
    await library.remove(other.name);
    expect(existsSync(join(folder, 'acme'))).toBe(false);
  });

  test('stays for a model in the Trash, until that is erased', async () => {
    const { pull, library, path, folder } = await withRepository();
    const id = await library.trash((await pull(Q4)).name);
    await library.remove((await pull(Q8)).name);
    const { name, path: restored } = library.get(library.restore(id));
    expect(filesAt(restored).drafter).toEqual([path]);
    library.erase(await library.trash(name));
    expect(filesIn(folder)).toEqual([]);
  });

  test('stays for another model that names it, in the Trash too, and goes with that', async () => {
    const { pull, library, path, folder } = await withRepository();
    const other = await pull(fileWith('other.gguf', sketch('gemma')));
    await library.changeLoad(other.name, { set: { draftModel: path } });
    await library.remove((await pull(Q4)).name);
    expect(filesIn(folder)).toEqual([DRAFTER]);
    const id = await library.trash(other.name);
    await library.remove((await pull(Q4)).name);
    expect(filesIn(folder)).toEqual([DRAFTER]);
    library.erase(id);
    expect(filesIn(folder)).toEqual([]);
  });

  test.each(['a preset', 'a preset in the Trash', 'the preferences'])('stays if named by %s', async (by) => {
    const { pull, library, path, folder, home } = await withRepository();
    const database = databaseIn(home);
    const load = { draftModel: path };
    const blank = {
      description: '',
      systemPrompt: '',
      settings: {},
      canvas: {},
      warnings: [],
      builtIn: false,
    };
    if (by === 'the preferences') writePreferences(database, { load });
    else savePreset(database, { ...blank, id: 'quick', name: 'Quick', load });
    if (by === 'a preset in the Trash') markPresetDeleted(database, 'quick', Date.now());
    library.erase(await library.trash((await pull(Q4)).name));
    expect(filesIn(folder)).toEqual([DRAFTER]);
  });

  test.each([
    ['remove', []],
    ['trash', ['gemma-Q4_K_M.gguf', DRAFTER]],
  ] as const)('that arrives after `%s` has taken its model leaves %j', async (verb, left) => {
    const { hub, library, model, folder } = await withRepository();
    hub.faults.push({}, {}, { holdAt: 100 });
    const held = Promise.withResolvers<undefined>();
    const onProgress = ({ completed }: TransferProgress) =>
      completed === model.length + 100 && held.resolve(undefined);
    const pulling = library.pull(Q4, { onProgress });
    await held.promise;
    await library[verb]('gemma');
    hub.release();
    await pulling;
    expect(filesIn(folder)).toEqual(left);
  });

  test('counts in the Trash once, in the size of the last model that uses it', async () => {
    const { pull, library, home, model, drafter } = await withRepository();
    const [one, other] = [await pull(Q4), await pull(Q8)];
    const ids = [await library.trash(one.name), await library.trash(other.name)];
    const sizes = new Map(listTrash(databaseIn(home)).map(({ id, bytes }) => [id, bytes]));
    expect(ids.map((id) => sizes.get(id))).toEqual([model.length, model.length + drafter.length]);
  });

  test('is told from one that the user has put there, which stays', async () => {
    const { pull, library, path, folder } = await withRepository();
    const model = await pull(Q4);
    writeFileSync(join(dirname(model.path), 'eagle3-gemma.gguf'), sketch('eagle3'));
    writeFileSync(path, sketch('assistant', { floats: 32 }));
    await library.remove(model.name);
    expect(filesIn(folder)).toEqual(['eagle3-gemma.gguf', DRAFTER]);
  });
});

test('a folder with one model and its drafter is that model', async () => {
  const { resolve } = await setUp();
  const folder = folderWith({ 'gemma.gguf': sketch('gemma'), [DRAFTER]: sketch('assistant') });
  expect((await resolve(folder)).path).toBe(join(folder, 'gemma.gguf'));
  await expect(resolve(join(folder, DRAFTER))).rejects.toThrow('is a Gemma 4 assistant');
});

test('`gesso models` names each model’s drafter, and lists no drafter as a model', async () => {
  const folder = folderWith({
    'gemma.gguf': sketch('gemma'),
    [DRAFTER]: sketch('assistant'),
    'whole-MTP.gguf': sketch('qwenWithHead'),
    'plain.gguf': sketch('qwen'),
    'dflash-plain.gguf': sketch('dflash', { tokens: 99 }),
  });
  const home = folderWith();
  expect((await gesso(['models', 'add-folder', folder], { home })).stderr).toContain(
    `${DRAFTER} is a Gemma 4 assistant`,
  );
  const { stdout, stderr } = await gesso(['models'], { home });
  const rows = stdout
    .trim()
    .split('\n')
    .map((line) => line.split(/ {2,}/));
  expect(Object.fromEntries(rows.map((cells) => [cells[0], cells[5]]))).toEqual({
    NAME: 'DRAFTER',
    gemma: 'assistant',
    'whole-mtp': 'own MTP head',
    plain: '-',
  });
  expect(stderr).toMatch(/^plain has no drafter. dflash-plain.gguf cannot draft for this model/);
});
