import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { z } from 'zod';
import { PEFT_FILES } from '../../gguf/adapter.ts';
import { readJson, validate } from '../convert/formats/files.ts';
import { readSafetensors, type StoredTensor } from '../convert/formats/safetensors.ts';

/** What PEFT adds to one module's weight: `scaling` times B times A. */
export interface Delta {
  /** By transformers' name, such as `model.layers.0.mlp.up_proj`. */
  module: string;
  a: StoredTensor;
  b: StoredTensor;
  scaling: number;
}

const MERGE = 'Merge it into its model with PEFT’s merge_and_unload, and use that model.';

/** The settings that make an adapter more than a sum of low-rank products. */
const BEYOND_LORA = {
  use_dora: 'is a DoRA adapter',
  modules_to_save: 'replaces whole modules',
  trainable_token_indices: 'replaces the embeddings of some tokens',
  lora_bias: 'adds biases',
  layer_replication: 'repeats layers',
  target_parameters: 'changes parameters that are no linear layers, such as experts',
  alora_invocation_tokens: 'applies only after certain tokens',
  use_qalora: 'is a QA-LoRA adapter',
  use_bdlora: 'is block-diagonal',
  arrow_config: 'routes between adapters',
  kasa_config: 'is a KaSA adapter',
};

/** The others, such as PiSSA, OLoRA and LoftQ, move part of the base's weights into the adapter. */
const LEAVE_THE_BASE_ALONE: unknown[] = [true, false, 'gaussian', 'eva', 'orthogonal', 'mica', 'nora'];

const PATTERNS_TIMEOUT_MS = 2000;
const pattern = z.string().refine(isRegExp, 'a key is no regular expression');

const configSchema = z.looseObject({
  peft_type: z.string(),
  lora_alpha: z.number().default(8),
  alpha_pattern: z.record(pattern, z.number()).nullish(),
  use_rslora: z.boolean().nullish(),
  init_lora_weights: z.union([z.boolean(), z.string().toLowerCase()]).default(true),
});
type Config = z.output<typeof configSchema>;

const HALF = /^(?:base_model\.model\.)?(.+)\.lora_(?:([AB])(?:\.default)?\.weight|embedding_([AB]))$/;
/** PEFT saves an adapted embedding's own weights too, in case the vocabulary grew. Shapes tell if it did. */
const COPY_OF_BASE = '.base_layer.weight';

/** Reads a PEFT adapter's headers. It throws a clause for whatever is not plain LoRA. */
export function readPeftFolder(folder: string): Delta[] {
  const files = readdirSync(folder);
  const config = readConfig(folder, files);
  if (!files.includes(PEFT_FILES.weights)) {
    throw new Error(
      files.includes('adapter_model.bin')
        ? 'its weights are in adapter_model.bin, a pickle, which Gesso does not open. Save it again with safe_serialization=True.'
        : `${PEFT_FILES.weights} is missing. Put it beside ${PEFT_FILES.config}.`,
    );
  }
  const halves = new Map<string, { A?: StoredTensor; B?: StoredTensor }>();
  for (const [name, tensor] of readSafetensors(join(folder, PEFT_FILES.weights))) {
    if (name.endsWith(COPY_OF_BASE)) continue;
    const [, module, ofLinear, ofEmbedding] = HALF.exec(name) ?? [];
    if (module === undefined) {
      const what = name.endsWith('.bias') ? 'changes biases' : 'holds more than LoRA’s matrices';
      throw new Error(`it ${what}, such as ${name}. ${MERGE}`);
    }
    halves.set(module, { ...halves.get(module), [String(ofLinear ?? ofEmbedding)]: tensor });
  }
  const alphas = alphasOf([...halves.keys()], config);
  return [...halves].map(([module, { A: a, B: b }], index) => {
    if (!a || !b) throw new Error(`${module} lacks its lora_${a ? 'B' : 'A'}. Save the adapter again.`);
    // The matrices have their own rank, so `rank_pattern` need not be read.
    const [rank = 0] = a.shape;
    return { module, a, b, scaling: (alphas[index] ?? NaN) / (config.use_rslora ? Math.sqrt(rank) : rank) };
  });
}

function readConfig(folder: string, files: string[]): Config {
  if (!files.includes(PEFT_FILES.config)) {
    const gguf = files.find((file) => /\.gguf$/i.test(file));
    throw new Error(
      `it has no ${PEFT_FILES.config}. Choose ${gguf ? `a file in it, such as ${gguf}` : 'the folder that PEFT saved, or a GGUF adapter'}.`,
    );
  }
  const config = validate(PEFT_FILES.config, configSchema, readJson(folder, PEFT_FILES.config));
  if (config.peft_type.toUpperCase() !== 'LORA')
    throw new Error(`it is of the type ${config.peft_type}, and Gesso runs only LORA. ${MERGE}`);
  for (const [key, what] of Object.entries(BEYOND_LORA)) {
    const value = config[key];
    const isSet = value instanceof Object ? Object.keys(value).length > 0 : Boolean(value);
    if (isSet) throw new Error(`it ${what} ("${key}"), which llama.cpp cannot apply. ${MERGE}`);
  }
  if (!LEAVE_THE_BASE_ALONE.includes(config.init_lora_weights)) {
    throw new Error(
      `it was trained on a base that "${String(config.init_lora_weights)}" had changed ("init_lora_weights"). ${MERGE}`,
    );
  }
  return config;
}

/** As in PEFT, the first key that matches wins. The keys are a stranger's regular expressions, so time is limited. */
function alphasOf(modules: string[], { alpha_pattern, lora_alpha }: Config): number[] {
  const patterns = Object.entries(alpha_pattern ?? {}).map(
    ([key, alpha]) => [new RegExp(`^(.*\\.)?(${key})$`), alpha] as const,
  );
  const match = (): number[] =>
    modules.map((module) => patterns.find(([key]) => key.test(module))?.[1] ?? lora_alpha);
  try {
    return runInNewContext('match()', { match }, { timeout: PATTERNS_TIMEOUT_MS }) as number[];
  } catch (error) {
    throw new Error(`"alpha_pattern" in ${PEFT_FILES.config} takes too long to match. Simplify its keys.`, {
      cause: error,
    });
  }
}

function isRegExp(text: string): boolean {
  try {
    new RegExp(text);
    return true;
  } catch {
    return false;
  }
}
