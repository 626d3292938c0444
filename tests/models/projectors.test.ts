import { rmSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { rankProjectors } from '../../main/gguf/names.ts';
import { sketch } from '../gguf/drafter-files.ts';
import { setUp as setUpComputer } from './empty-computer.ts';
import { checkpointFiles, filesIn, folderWith, holds, setUp } from './fixtures.ts';
import { inHubCache, inJan, inLmStudio, inOllama } from './other-apps.ts';

const Q4 = 'hf:acme/qwen:Q4_K_M';
const Q8 = 'hf:acme/qwen:Q8_0';
const F16 = 'mmproj-F16.gguf';

async function withRepository(options: Parameters<typeof setUp>[0] = {}) {
  const context = await setUp(options);
  const { hub, library, progress, folder } = context;
  const [model, projector] = [sketch('qwen'), sketch('projector')];
  const publish = (more: Record<string, Buffer>) =>
    hub.publish('acme/qwen', { 'qwen-Q4_K_M.gguf': model, 'Q8_0/qwen-Q8_0.gguf': model, ...more });
  publish({ [F16]: projector, 'mmproj-F32.gguf': sketch('projector', { floats: 128 }) });
  const pull = (reference: string) => library.pull(reference, { onProgress: (step) => progress.push(step) });
  return { ...context, model, projector, publish, pull, path: join(folder, 'acme/qwen', F16) };
}

describe('a download', () => {
  test('brings its projector and its drafter under one bar, and is then not asked about again', async () => {
    const { hub, publish, pull, library, model, projector, path, folder, progress, notes } =
      await withRepository();
    const drafter = sketch('mtp');
    publish({ [F16]: projector, 'mmproj-BF16.gguf': projector, 'mtp-qwen.gguf': drafter });
    expect(await pull(Q4)).toMatchObject({ vision: true, projector: path });
    expect(library.models.value).toMatchObject([{ vision: true }]);
    expect([filesIn(folder), notes()]).toEqual([[F16, 'mtp-qwen.gguf', 'qwen-Q4_K_M.gguf'], []]);
    const steps = progress.filter(({ phase }) => phase === 'downloading');
    const total = model.length + projector.length + drafter.length;
    expect(new Set(steps.map((step) => step.total))).toEqual(new Set([total]));
    const completed = steps.map((step) => step.completed);
    expect([completed, completed.at(-1)]).toEqual([completed.toSorted((one, other) => one - other), total]);
    hub.requests.length = 0;
    await pull(Q4);
    expect(hub.requests).toEqual([]);
  });

  test('takes its own projector from a repository of two models', async () => {
    const { hub, pull, model, projector, folder } = await withRepository();
    hub.publish('acme/two', { 'a-Q8_0.gguf': model, 'b-Q4_0.gguf': model, 'mmproj-a.gguf': projector });
    expect([(await pull('hf:acme/two:Q4_0')).vision, filesIn(folder)]).toEqual([false, ['b-Q4_0.gguf']]);
    expect((await pull('hf:acme/two:Q8_0')).vision).toBe(true);
  });

  test('judges a projector by its header, and says why it took none', async () => {
    const { publish, pull, folder, notes } = await withRepository();
    publish({ [F16]: sketch('projector', { keys: { 'vision.projection_dim': 96 } }) });
    expect([(await pull(Q4)).vision, filesIn(folder)]).toEqual([false, ['qwen-Q4_K_M.gguf']]);
    expect(notes()).toEqual([expect.stringMatching(/^No projector was downloaded.*width 96/)]);
  });

  test('keeps the model when its projector fails, and pulling again fetches only the projector', async () => {
    const { hub, pull, library, notes, progress, projector } = await withRepository();
    hub.faults.push({}, {}, { status: 404 });
    expect((await pull(Q4)).vision).toBe(false);
    expect(notes()).toEqual([
      expect.stringMatching(/^qwen is ready, but has no projector.*Find a projector/),
    ]);
    progress.length = 0;
    expect((await pull('qwen')).vision).toBe(true);
    expect(library.models.value).toMatchObject([{ vision: true }]);
    expect(Math.max(...progress.map(({ total }) => total))).toBe(projector.length);
  });

  test('with memory for only one of them takes the projector', async () => {
    const { publish, pull, folder, notes } = await withRepository({ memoryBytes: 500e6 + 140_000 });
    publish({
      [F16]: sketch('projector', { floats: 16_384 }),
      'mtp-qwen.gguf': sketch('mtp', { floats: 16_384 }),
    });
    await pull(Q4);
    expect(filesIn(folder)).toEqual([F16, 'qwen-Q4_K_M.gguf']);
    expect(notes()).toEqual([expect.stringMatching(/^The drafter .* too little memory/)]);
  });

  test('mends its own damaged projector, and never replaces or deletes a file of the user’s', async () => {
    const { pull, library, path, projector, folder, notes } = await withRepository();
    await pull(Q4);
    truncateSync(path, projector.length - 100);
    await pull(Q4);
    expect(holds(path, projector)).toBe(true);
    writeFileSync(path, sketch('mtp'));
    await pull(Q4);
    expect(notes()[0]).toContain('is not Gesso’s to replace');
    await library.remove('qwen');
    expect([filesIn(folder), holds(path, sketch('mtp'))]).toEqual([[F16], true]);
  });

  test('shares its projector with another quantisation, in the Trash too, and the last takes it along', async () => {
    const { pull, library, path, folder } = await withRepository();
    const [one, other] = await Promise.all([pull(Q4), pull(Q8)]);
    expect([one.projector, other.projector]).toEqual([path, path]);
    const id = await library.trash(one.name);
    await library.remove(other.name);
    expect(library.get(library.restore(id)).projector).toBe(path);
    library.erase(await library.trash(one.name));
    expect(filesIn(folder)).toEqual([]);
  });

  test('from the catalogue picks the projector that the catalogue names and counts', async () => {
    const seeing = (await setUp()).library.catalogue().flatMap(({ projector }) => projector ?? []);
    const offered = ['BF16', 'F16', 'F32'].map((type) => ({ path: `mmproj-${type}.gguf`, bytes: 1 }));
    const [best] = rankProjectors(offered, 'm-Q4_K_M.gguf', []);
    expect(seeing.map(({ path }) => path)).toEqual(Array(5).fill(best.path));
  });
});

describe.each(['the hub', 'a folder'])('SmolVLM’s safetensors from %s', (from) => {
  test('become a model and a projector, which is made again if it is lost, and goes with the model', async () => {
    const { hub, library, folder } = await setUp();
    const files = checkpointFiles('smolvlm');
    hub.publish('acme/Eye', files);
    const reference =
      from === 'the hub'
        ? 'hf:acme/Eye'
        : join(
            folderWith(
              Object.fromEntries(Object.entries(files).map(([name, content]) => [`Eye/${name}`, content])),
            ),
            'Eye',
          );
    const model = await library.pull(reference);
    const projector = join(dirname(model.path), 'mmproj-Eye-F16.gguf');
    expect(model).toMatchObject({ name: 'eye', vision: true, projector });
    expect(filesIn(folder)).toEqual(['Eye-Q8_0.gguf', 'mmproj-Eye-F16.gguf']);
    rmSync(projector);
    expect(library.get('eye').vision).toBe(false);
    expect(await library.pull(reference)).toEqual(model);
    await library.remove('eye');
    expect(filesIn(folder)).toEqual([]);
  });
});

describe('a scan', () => {
  test('finds the projector in each app’s folders', async () => {
    const { user, scan, resolve } = setUpComputer();
    const [model, projector] = [(title: string) => sketch('qwen', { title }), sketch('projector')];
    inLmStudio(user, 'acme/studio-GGUF/studio-Q4_K_M.gguf', model('studio'));
    inLmStudio(user, 'acme/blind-GGUF/blind-Q4_K_M.gguf', model('blind'));
    inJan(user, 'llamacpp/models/jan/model.gguf', model('jan'));
    inOllama(user, 'library/llava/latest', { model: model('llava'), projector });
    inOllama(user, 'library/llava/text', { model: model('llava') });
    inHubCache(user, 'acme/cached-GGUF', 'old', { 'cached-Q8_0.gguf': model('cached') });
    const expected = {
      studio: inLmStudio(user, 'acme/studio-GGUF/mmproj-model-f16.gguf', projector),
      jan: inJan(user, 'llamacpp/models/jan/mmproj.gguf', projector),
      cached: join(inHubCache(user, 'acme/cached-GGUF', 'new', { [F16]: projector }), F16),
      llava: inOllama(user, 'library/only-a-projector/latest', { model: projector }),
    };
    const models = await scan();
    const seeing = models.filter(({ vision }) => vision).map(({ name, projector }) => [name, projector]);
    expect([models.length, Object.fromEntries(seeing)]).toEqual([6, expected]);
    expect(resolve('llava').model).toMatchObject({ files: { projector: expected.llava } });
  });

  test('follows a projector that comes, is contested and goes', async () => {
    const { user, scan } = setUpComputer();
    const sees = async () => (await scan()).find(({ name }) => name === 'a')?.vision;
    inLmStudio(user, 'x/y/a.gguf', sketch('qwen'));
    expect(await sees()).toBe(false);
    const projector = inLmStudio(user, `x/y/${F16}`, sketch('projector'));
    expect(await sees()).toBe(true);
    const rival = inLmStudio(user, 'x/y/b.gguf', sketch('qwen'));
    expect(await sees()).toBe(false);
    rmSync(rival);
    expect(await sees()).toBe(true);
    rmSync(projector);
    expect(await sees()).toBe(false);
  });

  test('says why Ollama’s projector layer cannot be used', async () => {
    const { user, scan, presets } = setUpComputer();
    inOllama(user, 'library/llava/latest', {
      model: sketch('qwen'),
      projector: sketch('projector').subarray(0, -9),
    });
    expect(await scan()).toMatchObject([{ vision: false, problem: null }]);
    expect(presets.ownSettings('llava').warnings).toEqual([
      expect.stringMatching(/projector could not be used.*cut short/),
    ]);
  });
});
