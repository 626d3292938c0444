import { chmodSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { examine } from '../../main/frontends/cli/doctor-report.ts';
import { checkGguf } from '../../main/gguf/check.ts';
import { openFixture } from '../faults/support/fixtures.ts';
import { setUp } from './empty-computer.ts';
import { filesIn, folderWith, GGUF, ggufWith, splitGguf } from './fixtures.ts';
import { inHubCache, inJan, inLmStudio, inOllama, put, stateOf } from './other-apps.ts';

vi.mock('../../main/gguf/check.ts', { spy: true });

const NO_LINKS = process.platform === 'win32';
const NOBODY = 65_534;
const OTHER = await ggufWith({ 'general.name': 'other' });
const LONGER = await ggufWith({ 'llama.context_length': 8192 });
const SPLIT = await splitGguf(3);

describe('a scan', () => {
  test('finds each app’s models where they lie, and nothing is ever written there', async () => {
    const { user, home, scan, library, removeModel } = setUp();
    const studio = inLmStudio(user, 'acme/Chatty-GGUF/Chatty-Q4_K_M.gguf', GGUF);
    const blob = inOllama(user, 'library/qwen3/4b', { model: OTHER, license: 'MIT' });
    inOllama(user, 'someone/Teller/latest', { model: LONGER });
    const snapshot = inHubCache(user, 'acme/Cached-GGUF', 'abc', { 'Cached-Q8_0.gguf': GGUF });
    const own = put(join(user, 'Mine', 'deep', 'Écrit.GGUF'), GGUF);
    const before = stateOf(user);

    await library.finder.addFolder('~/Mine');
    expect(await scan()).toMatchObject([
      {
        name: 'cached',
        foundIn: 'hugging-face',
        path: join(snapshot, 'Cached-Q8_0.gguf'),
        source: 'hf:acme/Cached-GGUF:Q8_0',
      },
      {
        name: 'chatty',
        foundIn: 'lm-studio',
        path: studio,
        quantization: 'Q4_K_M',
        managed: false,
        problem: null,
      },
      { name: 'qwen3:4b', foundIn: 'ollama', path: blob, bytes: OTHER.length },
      { name: 'someone/teller', foundIn: 'ollama', trainedContextLength: 8192 },
      { name: 'écrit', foundIn: 'folder', path: own },
    ]);
    for (const { name } of library.models.value) await removeModel(name);
    expect(await scan()).toEqual([]);
    expect(library.finder.status.value.hidden).toBe(5);
    await library.finder.showHidden();
    expect(library.models.value).toHaveLength(5);
    expect(stateOf(user)).toEqual(before);
    expect(filesIn(join(home, 'models'))).toEqual([]);
  });

  test('follows LM Studio’s settings, its old folder, and Hugging Face’s variables', async () => {
    const { user, names } = setUp();
    put(
      join(user, '.lmstudio', 'settings.json'),
      `\uFEFF${JSON.stringify({ downloadsFolder: join(user, 'Big') })}`,
    );
    put(join(user, 'Big', 'a', 'b', 'moved.gguf'), GGUF);
    put(join(user, '.cache', 'lm-studio', 'models', 'a', 'b', 'old.gguf'), GGUF);
    inHubCache(join(user, 'elsewhere'), 'a/b', 'abc', { 'far.gguf': GGUF });
    expect(await names()).toEqual(['moved', 'old']);
    vi.stubEnv('HF_HOME', join(user, 'elsewhere', '.cache', 'huggingface'));
    expect(await names()).toEqual(['far', 'moved', 'old']);
    vi.stubEnv('GESSO_FIND_MODELS', 'off');
    expect(await names()).toEqual([]);
  });

  test('finds Jan’s models, in its present folder and its old one, and names them as it does', async () => {
    const { user, scan } = setUp();
    inJan(user, 'llamacpp/models/Jan-4B/model.gguf', OTHER);
    inJan(user, 'llamacpp/models/Jan-4B/mmproj.gguf', GGUF);
    inJan(user, 'models/huggingface.co/acme/old.gguf', GGUF);
    inJan(user, 'llamacpp/models/acme/Tiny-Q4_K_M/model.gguf', OTHER);
    const names = ['acme/tiny-q4_k_m', 'jan-4b', 'old'];
    expect(await scan()).toMatchObject(names.map((name) => ({ name, foundIn: 'jan' })));
  });

  test('lists a plain tag of Ollama’s beside one that was made from it, whichever comes first', async () => {
    const { user, names } = setUp();
    inOllama(user, 'library/bot/latest', { model: GGUF, system: 'Be brief.' });
    inOllama(user, 'library/foundation/latest', { model: GGUF });
    expect(await names()).toEqual(['bot', 'foundation']);
  });

  test('lists each of Ollama’s tags for one blob once, and hides only the one that is named', async () => {
    const { user, names, library, removeModel } = setUp();
    for (const tag of ['8b', 'latest']) inOllama(user, `library/twin/${tag}`, { model: GGUF });
    await library.finder.addFolder(join(user, '.ollama'));
    expect(await names()).toEqual(['twin', 'twin:8b']);
    await removeModel('twin:8b');
    expect(await names()).toEqual(['twin']);
  });

  test('is kept from the real home folder in every test', () => {
    expect(process.env.GESSO_FIND_MODELS).toBe('off');
  });

  test('lists no projector, adapter, picture model or partial file, and says why', async () => {
    const { user, names, notes } = setUp();
    const files = {
      'mmproj-f16.gguf': GGUF,
      'downloading_a.gguf.part': GGUF,
      '._whole.gguf': 'a resource fork',
      'vision.gguf': await ggufWith({ 'general.architecture': 'clip' }),
      'lora.gguf': await ggufWith({ 'general.type': 'adapter' }),
      'painter.gguf': await ggufWith({ 'general.architecture': 'flux' }),
      'half.gguf': GGUF.subarray(0, GGUF.length / 2),
      'whole.gguf': GGUF,
    };
    for (const [name, content] of Object.entries(files)) inLmStudio(user, `a/b/${name}`, content);
    inOllama(user, 'library/cloud/latest', { template: '{{ .Prompt }}' });
    put(join(user, '.ollama/models/manifests/registry.ollama.ai/library/torn/latest'), '{"layers":[');
    expect(await names()).toEqual(['whole']);
    expect(notes('leftOut')).toEqual(
      [
        'cloud has no GGUF',
        'cannot be read as a manifest',
        'cut short',
        'adapter',
        'not a language model',
        'projector',
      ].map((reason) => expect.stringContaining(reason)),
    );
    inLmStudio(user, 'a/b/half.gguf', GGUF);
    expect(await names()).toEqual(['half', 'whole']);
  });

  test.each([0, 1])(
    'makes one model of a split one, and names part %i while it is missing',
    async (index) => {
      const { user, scan, library } = setUp();
      const [name, content] = Object.entries(SPLIT)[index];
      const snapshot = inHubCache(user, 'acme/Big', 'abc', SPLIT);
      rmSync(join(snapshot, name));
      expect(await scan()).toMatchObject([{ name: 'm', problem: expect.stringContaining(`lacks ${name}`) }]);
      put(join(snapshot, name), content);
      await scan();
      const { path, bytes } = library.get('m');
      expect([basename(path), bytes]).toEqual([
        Object.keys(SPLIT)[0],
        Buffer.concat(Object.values(SPLIT)).length,
      ]);
    },
  );

  test.skipIf(NO_LINKS)(
    'lists a file once, by however many links, and ends in a loop (needs links)',
    async () => {
      const { user, names, library } = setUp();
      const file = inLmStudio(user, 'a/b/one.gguf', GGUF);
      const blob = inOllama(user, 'library/two/latest', { model: OTHER });
      inOllama(user, 'library/two/8b', { model: OTHER });
      const added = await library.resolve(put(join(user, 'Mine', 'three.gguf'), GGUF));
      const links = {
        'a.gguf': file,
        'b.gguf': blob,
        loop: join(user, 'Mine'),
        up: user,
        self: 'self',
        'none.gguf': 'nowhere',
      };
      for (const [name, target] of Object.entries(links)) symlinkSync(target, join(user, 'Mine', name));
      await library.finder.addFolder(join(user, 'Mine'));
      expect(await names()).toEqual([added.name, 'one', 'two', 'two:8b']);
      expect((await library.resolve(join(user, 'Mine', 'a.gguf'))).name).toBe('one');
      expect(await names()).toHaveLength(4);
    },
  );

  test.skipIf(NO_LINKS)('names a folder that may not be read, and goes on (needs chmod)', async () => {
    const { user, scan, notes } = setUp();
    inLmStudio(user, 'open/b/one.gguf', GGUF);
    const closed = join(inLmStudio(user, 'closed/two.gguf', GGUF), '..');
    await scan();
    chmodSync(user, 0o755);
    chmodSync(closed, 0);
    // Root may read anything.
    const self = process.geteuid();
    if (self === 0) process.seteuid(NOBODY);
    const models = await scan().finally(() => {
      process.seteuid(self);
      chmodSync(closed, 0o700);
    });
    const problem = `${closed} may not be read. Check its permissions.`;
    expect(models).toMatchObject([
      { name: 'one', problem: null },
      { name: 'two', problem },
    ]);
    expect(notes('problems')).toEqual([problem]);
  });

  test('of 500 models reads each header once, and never again while it is unchanged', async () => {
    const { user, scan, open } = setUp();
    const paths = Array.from({ length: 500 }, (_, index) =>
      inLmStudio(user, `p${index % 20}/m${index}/m${index}-Q4_0.gguf`, GGUF),
    );
    inLmStudio(user, 'a/b/junk.gguf', 'no model');
    const read = async (look: () => Promise<unknown>) => {
      vi.mocked(checkGguf).mockClear();
      await look();
      return vi.mocked(checkGguf).mock.calls.flat();
    };
    expect(await read(scan)).toHaveLength(501);
    expect(await read(scan)).toEqual([]);
    expect(await read(open().scan)).toEqual([]);
    put(paths[7], LONGER);
    expect(await read(scan)).toEqual([paths[7]]);
    const changed = (await scan()).filter(({ trainedContextLength }) => trainedContextLength === 8192);
    expect(changed).toMatchObject([{ name: 'm7' }]);
  });

  test('by two processes at once gives each file one name', async () => {
    const { user, names, open } = setUp();
    for (const folder of ['a', 'b', 'c']) inLmStudio(user, `${folder}/same-Q8_0.gguf`, GGUF);
    const all = ['same', 'same-q8_0', 'same-q8_0-2'];
    expect(await Promise.all([names(), open().names()])).toEqual([all, all]);
  });

  test('works on a database of the first release, whose names it leaves alone', async () => {
    const { library } = openFixture(7);
    const [{ name }] = library.models.value;
    await library.finder.addFolder(folderWith({ [`${name}.gguf`]: GGUF }));
    expect(library.models.value.filter(({ foundIn }) => foundIn)).toMatchObject([{ name: `${name}-f32` }]);
  });
});

describe('a found model', () => {
  test('is used by its name or its hub reference, with no scan asked for and no download', async () => {
    const { user, library } = setUp();
    vi.stubEnv('HF_ENDPOINT', 'not an address');
    inOllama(user, 'someone/teller/latest', { model: GGUF });
    expect((await library.resolve('Someone/Teller:latest')).name).toBe('someone/teller');
    inHubCache(user, 'acme/Cached', 'abc', { 'Cached-Q8_0.gguf': OTHER });
    expect((await library.resolve('hf:acme/Cached:Q8_0')).name).toBe('cached');
  });

  test('keeps its name and settings while its drive is away, and when it goes, moves and is replaced', async () => {
    const { user, scan, names, library, presets, resolve } = setUp();
    const drive = join(user, 'drive');
    put(join(drive, 'kept.gguf'), GGUF);
    await library.finder.addFolder(drive);
    await library.changeLoad('kept', { set: { contextLength: 777 } });
    presets.choose('kept', 'app', presets.find('Precise').id);
    const expectSettings = async () => {
      expect(await names()).toEqual(['kept']);
      expect(resolve('kept')).toMatchObject({
        model: { options: { contextLength: 777 } },
        preset: { name: 'Precise' },
      });
    };

    renameSync(drive, `${drive}-unplugged`);
    expect(() => library.get('kept')).toThrow('has been moved or deleted');
    expect(await scan()).toMatchObject([{ name: 'kept', problem: expect.stringContaining('plug that in') }]);
    renameSync(`${drive}-unplugged`, drive);
    await expectSettings();

    rmSync(join(drive, 'kept.gguf'));
    expect(await scan()).toEqual([]);
    await expect(library.resolve('kept')).rejects.toThrow('kept.gguf has been moved or deleted');
    put(join(drive, 'sorted', 'kept.gguf'), GGUF);
    await expectSettings();

    put(join(drive, 'sorted', 'kept.gguf'), 'broken');
    expect(await scan()).toMatchObject([{ name: 'kept', problem: expect.stringContaining('is not a GGUF') }]);
    put(join(drive, 'sorted', 'kept.gguf'), LONGER);
    await library.finder.removeFolder(drive);
    expect(await scan()).toEqual([]);
    await library.finder.addFolder(drive);
    await expectSettings();
  });

  test('that is the chosen one stays listed when it goes, with the reason', async () => {
    const { user, scan, preferences } = setUp();
    const path = inLmStudio(user, 'a/b/chosen.gguf', GGUF);
    await scan();
    preferences.update({ model: 'chosen' });
    rmSync(path);
    expect(await scan()).toMatchObject([{ problem: `${path} has been moved or deleted.` }]);
  });

  test('follows its app to a newer version', async () => {
    const { user, scan } = setUp();
    inOllama(user, 'library/tag/latest', { model: GGUF });
    inHubCache(user, 'a/b', 'old', { 'cached.gguf': GGUF });
    await scan();
    inOllama(user, 'library/tag/latest', { model: LONGER });
    inHubCache(user, 'a/b', 'young', { 'cached.gguf': LONGER });
    expect(await scan()).toMatchObject(
      ['cached', 'tag'].map((name) => ({ name, trainedContextLength: 8192 })),
    );
  });

  test('of Ollama’s has its parameters and system prompt, also where tags share their weights', async () => {
    const { user, names, presets, resolve } = setUp();
    const model = await ggufWith({ 'general.sampling.temp': 0.6, 'general.sampling.top_k': 20 });
    const params = JSON.stringify({ temperature: 1.3, stop: ['Arr!'], num_ctx: 2048, tfs_z: 0.5 });
    inOllama(user, 'library/base/latest', { model });
    inOllama(user, 'library/pirate/latest', { model, params, system: 'Talk like a pirate.\n' });
    inOllama(user, 'library/torn/latest', { model, params: '{', messages: '[]' });
    expect(await names()).toEqual(['base', 'pirate', 'torn']);
    expect(resolve('base')).toMatchObject({ systemPrompt: '', settings: { temperature: 0.6, stop: [] } });
    expect(resolve('pirate')).toMatchObject({
      systemPrompt: 'Talk like a pirate.',
      settings: { temperature: 1.3, top_k: 20, stop: ['Arr!'] },
      model: { options: { contextLength: 2048 } },
      origins: { systemPrompt: 'model' },
    });
    expect(presets.ownSettings('pirate').warnings).toEqual([expect.stringContaining('tfs_z')]);
    expect(presets.ownSettings('torn').warnings).toEqual([
      expect.stringContaining('parameters could not be used'),
      expect.stringContaining('MESSAGE'),
    ]);
  });
});

test('a folder that cannot be added says why', async () => {
  const { user, library, paths } = setUp();
  mkdirSync(paths.models, { recursive: true });
  await expect(library.finder.addFolder(join(user, 'none'))).rejects.toThrow('does not exist');
  await expect(library.finder.addFolder(put(join(user, 'a.gguf'), GGUF))).rejects.toThrow('is a file');
  await expect(library.finder.addFolder(paths.models)).rejects.toThrow('Gesso’s own folder');
  await expect(library.finder.removeFolder(user)).rejects.toThrow('not a folder that you added');
});

describe('a model’s load settings', () => {
  test('lie over the preferences and Ollama’s, and under its preset and the request', async () => {
    const { user, scan, library, preferences, presets } = setUp();
    inOllama(user, 'library/m/latest', { model: GGUF, params: '{"num_ctx":200,"num_thread":2}' });
    await scan();
    preferences.update({
      load: { contextLength: 100, threads: 1, gpuLayers: 1, parallel: 1, idleMinutes: 1 },
    });
    await library.changeLoad('M', { set: { threads: 3, gpuLayers: 3, parallel: 3, speculation: false } });
    await library.changeLoad('m', { reset: ['speculation'] });
    presets.choose('m', 'api', presets.create({ name: 'P', load: { gpuLayers: 4, parallel: 4 } }).id);
    const { model } = presets.resolve({ model: 'm', audience: 'api', overrides: { load: { parallel: 5 } } });
    expect(model.options).toEqual({
      idleMinutes: 1,
      contextLength: 200,
      threads: 3,
      gpuLayers: 4,
      parallel: 5,
    });
  });

  test('reach the doctor, which tries no found model that was not chosen', async () => {
    const { user, scan, ...services } = setUp();
    inLmStudio(user, 'a/b/m.gguf', GGUF);
    await scan();
    await services.library.changeLoad('m', { set: { contextLength: 512 } });
    expect((await examine(services)).model).toBeNull();
    services.preferences.update({ model: 'm' });
    expect((await examine(services)).model).toMatchObject({ name: 'm', context_length: 512 });
  });

  test.each([
    [{ chatTemplate: '{% for message in messages %}' }, 'the chosen chat template does not work'],
    [{ chatTemplate: 'Hello' }, 'it leaves out the message'],
    [{ chatTemplate: '{{ if .System }}{{ .System }}{{ end }}' }, 'this is a Go template'],
    [{ cacheTypeV: 'q4_0' }, 'needs flash attention'],
  ] as const)('refuse %j, and stay as they were', async (set, reason) => {
    const { user, scan, library } = setUp();
    inLmStudio(user, 'a/b/m.gguf', GGUF);
    await scan();
    await library.changeLoad('m', { set: { flashAttention: false } });
    await expect(library.changeLoad('m', { set: { ...set, threads: 2 } })).rejects.toThrow(reason);
    expect(library.get('m').load).toEqual({ flashAttention: false });
  });
});
