import {
  cpSync,
  globSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PEFT_FILES, readBase } from '../../../main/gguf/adapter.ts';
import { Adapters } from '../../../main/models/adapters/adapters.ts';
import { convertPeft } from '../../../main/models/adapters/convert-peft.ts';
import { typed } from '../../../main/models/convert/formats/gguf-writer.ts';
import { randomAdapter, type RandomAdapterOptions } from '../../support/adapter.ts';
import { randomModel } from '../../support/random-model.ts';
import { safetensorsOf, toBytes } from '../convert/support/safetensors.ts';
import { fileWith, folderWith } from '../fixtures.ts';
import { checked, FIXTURES } from './support.ts';

const baseOf = (architecture: string) => join(FIXTURES, architecture, 'base.gguf');

describe('a GGUF adapter', async () => {
  const llama = await randomModel('llama');
  const QUERY = 'blk.0.attn_q.weight';
  const pairFor = (weight: string) => ({ [`${weight}.lora_a`]: [4, 32], [`${weight}.lora_b`]: [32, 4] });
  const attach = (path: string, base = llama) => checked(base, [{ path, scale: 1 }]);

  test.each<[string, RandomAdapterOptions]>([
    [
      'is for the architecture qwen3, and the model is llama',
      { metadata: { 'general.architecture': typed.string('qwen3') } },
    ],
    ['is a GGUF, but not a LoRA adapter', { metadata: { 'adapter.type': typed.string('control_vector') } }],
    ['is an activated LoRA', { metadata: { 'adapter.alora.invocation_tokens': typed.int32s([5]) } }],
    ['changes blk.7.attn_q.weight, which the model lacks', { tensors: pairFor('blk.7.attn_q.weight') }],
    ['and 4 x 7 for it', { tensors: { [`${QUERY}.lora_a`]: [4, 7] } }],
    [`lacks ${QUERY}.lora_b`, { tensors: { [`${QUERY}.lora_b`]: null } }],
    ['replaces output_norm.weight whole', { tensors: { 'output_norm.weight': [32] } }],
  ])('is refused if it %s', async (reason, options) => {
    await expect(attach(await randomAdapter(llama, options))).rejects.toThrow(reason);
  });

  test('is refused if it is a model, is cut short or is missing, unless it is switched off', async () => {
    const cut = fileWith('cut.gguf', readFileSync(await randomAdapter(llama)).subarray(0, -100));
    const missing = join(folderWith(), 'gone.gguf');
    await expect(attach(llama)).rejects.toThrow('not a LoRA adapter');
    await expect(attach(cut)).rejects.toThrow(`${cut} is cut short`);
    await expect(attach(missing)).rejects.toThrow(
      `tiny cannot load with its adapters. ${missing} does not exist`,
    );
    expect(await checked(llama, [{ path: missing, scale: 0 }])).toBeUndefined();
  });
});

describe('a PEFT folder', () => {
  const QUERY = 'base_model.model.model.layers.0.self_attn.q_proj';
  const pairFor = (module: string, columns = 32, rows = 32) => ({
    [`${module}.lora_A.weight`]: [2, columns],
    [`${module}.lora_B.weight`]: [rows, 2],
  });

  interface Recipe {
    config?: object;
    tensors?: Record<string, number[]>;
    value?: number;
    base?: string;
  }

  function peftFolder({ config, tensors = pairFor(QUERY), value = 0.5 }: Recipe = {}) {
    const raw = Object.entries(tensors).map(([name, shape]) => {
      const values = new Float32Array(shape.reduce((product, length) => product * length)).fill(value);
      return [name, { dtype: 'F32', shape, bytes: toBytes('F32', values) }] as const;
    });
    return folderWith({
      [PEFT_FILES.config]: JSON.stringify({ peft_type: 'LORA', lora_alpha: 2, ...config }),
      [PEFT_FILES.weights]: safetensorsOf(new Map(raw)),
    });
  }

  /** On this thread, which is quicker than starting one. */
  async function converted(folder: string, base = baseOf('llama')) {
    const destination = join(folderWith(), 'adapter.gguf');
    convertPeft({ folder, base: await readBase(base), destination });
    return readFileSync(destination);
  }

  test.each<[string, Recipe]>([
    ['is a DoRA adapter ("use_dora")', { config: { use_dora: true } }],
    ['replaces whole modules ("modules_to_save")', { config: { modules_to_save: ['lm_head'] } }],
    ['is of the type IA3', { config: { peft_type: 'IA3' } }],
    ['was trained on a base that "pissa" had changed', { config: { init_lora_weights: 'pissa' } }],
    ['"lora_alpha" in adapter_config.json is not usable', { config: { lora_alpha: 'much' } }],
    ['"alpha_pattern.(" in adapter_config.json is not usable', { config: { alpha_pattern: { '(': 1 } } }],
    [`changes biases, such as ${QUERY}.bias`, { tensors: { ...pairFor(QUERY), [`${QUERY}.bias`]: [32] } }],
    ['holds more than LoRA’s matrices, such as lm_head.weight', { tensors: { 'lm_head.weight': [64, 32] } }],
    ['lacks its lora_B', { tensors: { [`${QUERY}.lora_A.weight`]: [2, 32] } }],
    ['takes too long to match', { config: { alpha_pattern: { '((.*)*)*!': 1 } } }],
    ['holds NaN or infinity', { value: NaN }],
    ['blk.0.attn_q.weight is 32 x 32, and the adapter has 48 x 2', { tensors: pairFor(QUERY, 32, 48) }],
    [
      'changes blk.9.ffn_up.weight, which the model lacks',
      { tensors: pairFor('model.layers.9.mlp.up_proj') },
    ],
    [
      'transformer.h.0.attn.c_attn, for which a llama model has no place',
      { tensors: pairFor('transformer.h.0.attn.c_attn') },
    ],
    ['changes single experts', { tensors: pairFor('model.layers.0.mlp.experts.0.up_proj') }],
    ['changes nothing in the part', { tensors: pairFor('model.visual.blocks.0.attn.qkv') }],
    ['ties its output to its embeddings', { tensors: pairFor('lm_head', 32, 64), base: 'gemma4' }],
    [
      'llama.cpp applies no adapter',
      { tensors: pairFor('model.per_layer_model_projection', 32, 24), base: 'gemma4' },
    ],
  ])('is refused with "%s"', async (reason, recipe) => {
    const folder = peftFolder(recipe);
    const failure = converted(folder, baseOf(recipe.base ?? 'llama'));
    await expect(failure).rejects.toThrow(reason);
    await expect(failure).rejects.toThrow(folder);
  });

  test('is refused for an architecture whose layout is not known, as a pickle, and without its config', async () => {
    const folder = peftFolder();
    await expect(converted(folder, await randomModel('lfm2'))).rejects.toThrow('convert_lora_to_gguf.py');
    renameSync(join(folder, PEFT_FILES.weights), join(folder, 'adapter_model.bin'));
    await expect(converted(folder)).rejects.toThrow('a pickle');
    rmSync(join(folder, PEFT_FILES.config));
    await expect(converted(folder)).rejects.toThrow('it has no adapter_config.json');
  });

  test('of a multimodal model converts as its text model alone does', async () => {
    const whole = {
      ...pairFor('base_model.model.model.language_model.layers.0.self_attn.q_proj'),
      ...pairFor('base_model.model.model.language_model.layers.2.self_attn.k_proj'),
      ...pairFor('base_model.model.model.vision_tower.encoder.layers.0.self_attn.q_proj.linear'),
    };
    const base = baseOf('gemma4');
    expect(await converted(peftFolder({ tensors: whole }), base)).toEqual(
      await converted(peftFolder(), base),
    );
  });

  test('is converted once, and again when it changes; a conversion that is out of date or long unused goes', async () => {
    const [cache, folder, other] = [folderWith(), peftFolder(), peftFolder()];
    const adapters = new Adapters(cache);
    const asGguf = (path: string) => adapters.asGguf(path, baseOf('llama'));
    const [first, byItsFile] = await Promise.all([asGguf(folder), asGguf(join(folder, PEFT_FILES.weights))]);
    const { ctimeMs } = statSync(first);
    expect([byItsFile, await asGguf(folder), statSync(first).ctimeMs]).toEqual([first, first, ctimeMs]);

    utimesSync(dirname(await asGguf(other)), 0, 0);
    cpSync(peftFolder({ config: { lora_alpha: 7 } }), folder, { recursive: true });
    const second = await asGguf(folder);
    expect(second).not.toBe(first);
    expect(globSync(join(cache, '*', '*.gguf*'))).toEqual([second]);

    writeFileSync(join(folder, PEFT_FILES.weights), 'version https://git-lfs.github.com/spec/v1');
    await expect(asGguf(folder)).rejects.toThrow(
      `${folder} cannot be used as an adapter: adapter_model.safetensors is only a Git LFS pointer`,
    );
    expect(globSync(join(cache, '*', '*.gguf*'))).toEqual([]);
  });
});
