import { readFileSync } from 'node:fs';
import { getLlama } from 'node-llama-cpp';
import { expect, onTestFinished, test, vi } from 'vitest';
import { searchWordsFor } from '../../contract/hub.ts';
import { starters } from '../../main/models/catalogue.ts';
import { checkGguf } from '../../main/gguf/check.ts';
import { obstacleTo } from '../../main/gguf/support.ts';
import { thisMachine } from '../../main/support/machine.ts';
import { parseHubReference } from '../../main/models/reference.ts';
import { browserTest, servePage } from '../interface/support/app.ts';
import { button } from '../interface/support/page.ts';
import { gesso } from '../support/home.ts';
import { startMockHub } from '../support/mock-hub.ts';
import { ARCHITECTURES, type RandomArchitecture } from '../support/random-model-layouts.ts';
import { randomModel, type RandomModelOptions } from '../support/random-model.ts';
import { setUp } from './empty-computer.ts';
import { folderWith, GGUF } from './fixtures.ts';
import { environmentOf, inLmStudio, inOllama } from './other-apps.ts';

const VISION = ['v.blk.0.attn_q.weight', 'mm.0.weight'];

/** Only its header is right for that architecture, which is all that a scan reads. */
function labelled(architecture: string, keys: RandomModelOptions['metadata'] = {}, spare?: string[]) {
  const metadata = {
    'general.architecture': architecture,
    [`${architecture}.context_length`]: 4096,
    ...keys,
  };
  return randomModel('llama', { metadata, spare });
}

const qwen35 = (sections: number[], spare?: string[]) =>
  labelled('qwen35', { 'qwen35.rope.dimension_sections': sections }, spare);
const gemma3 = (options: RandomModelOptions) => randomModel('gemma3', options);
const ollamaGemma = () => gemma3({ spare: VISION });

test.each([
  [
    'qwen3.5/4b',
    () => qwen35([11, 11, 10]),
    /3 rope sections.*`gesso pull hf:unsloth\/Qwen3.5-4B-MTP-GGUF:Q4_K_M`/,
  ],
  [
    'qwen3.5/27b',
    () => qwen35([11, 11, 10, 0], ['mtp.fc.weight']),
    /other names.*`gesso search qwen 3.5 27b`/,
  ],
  ['qwen3-vl/8b', () => labelled('qwen3vl'), /0 rope sections/],
  ['qwen3-next/80b', () => labelled('qwen3next', {}, ['blk.0.ssm_dt']), /other names/],
  ['gemma3/4b-it-qat', ollamaGemma, /images or sound.*`gesso search gemma 3 4b`/],
  ['gemma3/1b', () => gemma3({ metadata: { 'gemma3.rope.global.freq_base': 1e6 } }), /its settings/],
  ['gemma3n/e2b', () => labelled('gemma3n', {}, ['per_layer_token_embd.weight']), /its vocabulary/],
  ['gemma4/e4b', () => labelled('gemma4', {}, ['a.conv.weight']), /`gesso pull hf:unsloth\/gemma-4-E4B/],
  ['gemma4/31b', () => labelled('gemma4', { 'tokenizer.ggml.model': 'llama' }), /its vocabulary/],
  ['ministral-3/8b', () => labelled('mistral3', {}, VISION), /`gesso search ministral 3 8b`/],
  ['lfm2/24b', () => labelled('lfm2'), /other names/],
  ['gpt-oss/20b', () => labelled('gptoss'), /"gptoss", is unknown to llama.cpp.*`gesso search gpt oss 20b`/],
])('Ollama’s %s is marked when it is scanned, with a way to a copy that runs', async (tag, file, problem) => {
  const { user, scan, library } = setUp();
  inOllama(user, `library/${tag}`, { model: readFileSync(await file()) });
  const name = tag.replace('/', ':');
  expect(await scan()).toMatchObject([{ name, problem: expect.stringMatching(problem) }]);
  expect(() => library.get(name)).toThrow(problem);
});

test('Llama 3 with no pre-tokenizer is marked, and another model with none says so as it loads', async () => {
  const arrayLengths = new Map([['tokenizer.ggml.tokens', 128_256]]);
  const obstacleWith = (...names: string[]) => {
    const metadata = new Map(names.map((name) => ['tokenizer.ggml.pre', name]));
    return obstacleTo('llama', { metadata, arrayLengths, tensors: [] });
  };
  expect(obstacleWith()).toContain('names no pre-tokenizer');
  expect(obstacleWith('default')).toContain('names no pre-tokenizer');
  expect(obstacleWith('llama-bpe')).toBeNull();

  const path = await randomModel('llama', { metadata: { 'tokenizer.ggml.pre': null } });
  expect(await gesso(['run', '-m', path, '--max-tokens', '1', 'Hello'])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('names no pre-tokenizer'),
  });
});

test('llama.cpp’s own layouts are not marked', async () => {
  const own = Object.keys(ARCHITECTURES).map((name) => randomModel(name as RandomArchitecture));
  const files = [
    ...own,
    qwen35([11, 11, 10, 0], ['blk.0.ssm_dt.bias']),
    labelled('gemma4'),
    labelled('gpt-oss'),
  ];
  for (const file of files) expect((await checkGguf(await file)).obstacle).toBeNull();
});

test('llama.cpp does refuse a file with weights for images, and an engine says why', async () => {
  const path = await ollamaGemma();
  const llama = await getLlama({ build: 'never', gpu: false, logger: () => undefined });
  await expect(llama.loadModel({ modelPath: path })).rejects.toThrow();
  await llama.dispose();

  const { library, engine, chooseModel } = setUp();
  const { name } = await library.resolve(path);
  await expect(engine.load(chooseModel(name))).rejects.toThrow('laid out for Ollama’s own engine');
});

test('an architecture that llama.cpp lacks is marked in any folder, though an earlier release passed it', async () => {
  const { user, scan, database } = setUp();
  inLmStudio(user, 'acme/novel/novel.gguf', readFileSync(await labelled('novel')));
  await scan();
  // The first release's stamp held the path, the layers, and each file's size and times.
  const stamp = JSON.parse(database.prepare('SELECT stamp FROM found_files').pluck().get() as string);
  database.prepare('UPDATE found_files SET problem = NULL, stamp = ?').run(JSON.stringify(stamp.slice(-3)));
  expect(await scan()).toMatchObject([
    { name: 'novel', problem: expect.stringContaining('is unknown to llama.cpp') },
  ]);
});

test('`gesso run` fetches the starter when the only model on the disk is marked', async () => {
  const [user, hub] = [folderWith(), await startMockHub()];
  onTestFinished(async () => void (await hub.close()));
  inOllama(user, 'library/gemma3/4b', { model: readFileSync(await ollamaGemma()) });
  const starter = parseHubReference(starters(thisMachine())[0].reference);
  hub.publish(String(starter?.repo), { [`starter-${starter?.selector}.gguf`]: GGUF });
  const env = { ...environmentOf(user), HF_ENDPOINT: hub.endpoint };
  expect(await gesso(['run', '--max-tokens', '1', 'Hello'], { env })).toMatchObject({ code: 0 });
  expect(hub.downloads()).toHaveLength(1);
});

test('the words for the hub hold nothing that a shell would read', () => {
  expect(searchWordsFor('me/my$(x);model`:latest')).toBe('my x model');
});

browserTest(
  'a newcomer is offered the starter and not the marked model, whose row finds a copy',
  async () => {
    const [services, hub] = [setUp(), await startMockHub()];
    onTestFinished(async () => void (await hub.close()));
    inOllama(services.user, 'library/gemma3/4b', { model: readFileSync(await ollamaGemma()) });
    hub.publish('acme/gemma-3-4b-it-GGUF', { 'gemma-Q8_0.gguf': GGUF });
    vi.stubEnv('HF_ENDPOINT', hub.endpoint);
    await services.scan();
    const { page } = await servePage(services);

    await button(page, 'Download and start').waitFor();
    expect(await button(page, 'Use gemma3:4b').count()).toBe(0);
    await button(page, 'See all models').click();
    await page.getByText('laid out for Ollama’s own engine').waitFor();
    await button(page, 'Find a copy').click();
    await page.getByText('gemma-3-4b-it-GGUF').waitFor();
    expect(await page.getByRole('textbox', { name: 'Search Hugging Face' }).inputValue()).toBe('gemma 3 4b');
  },
);
