import { join } from 'node:path';
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { typed, type Metadata } from '../../main/models/convert/formats/gguf-writer.ts';
import { TOKEN_TYPE } from '../../main/models/convert/tokenizer/vocabulary.ts';
import { ROOT } from '../../main/support/installation.ts';
import { writeRawGguf, type RawTensor } from '../../tests/native/diffusion-gemma/support/raw-gguf.ts';
import { randomTensor, seededBytes, type Quantised } from '../../tests/support/random-blocks.ts';
import { vocabularyOf } from '../../tests/support/random-model-vocabularies.ts';
import { inferType } from '../../tests/support/random-model.ts';
import { lastNorm, type Shape, type Weight } from './shapes.ts';

/** The type of a matrix, from its name and its layer's place among `layers`. */
export type Mix = (name: string, layer: number, layers: number) => Quantised;

/** llama.cpp's rule, with the delta nets' projections in Q5_K, as in published files. */
export const Q4_K_M: Mix = (name, layer, layers) => {
  const eighth = Math.floor(layers / 8);
  const isFavoured = layer < eighth || layer >= Math.floor((7 * layers) / 8) || (layer - eighth) % 3 === 2;
  if (/^(output|per_layer_token_embd)/.test(name) || (isFavoured && /attn_v|ffn_down/.test(name)))
    return 'Q6_K';
  return /attn_qkv|ssm_out/.test(name) ? 'Q5_K' : 'Q4_K';
};

const EMBEDDINGS = 'token_embd.weight';
const OUTPUT = 'output.weight';

const blocksOf = ({ layers, mtp }: Shape): Weight[][] => (mtp ? [...layers, mtp] : layers);

/** The path of a GGUF of this shape with seeded weights. It is written once, as fast as the disk goes. */
export function shapedModel(name: string, shape: Shape, mix: Mix): string {
  const folder = join(ROOT, '.cache', 'bench');
  const path = join(folder, `${name}.gguf`);
  if (existsSync(path)) return path;

  const { vocabulary, width, untied, layers, shared = [] } = shape;
  const stored = (prefix: string, layer: number, [part, ...rest]: Weight): [string, RawTensor] => {
    const role = part === EMBEDDINGS && !untied ? OUTPUT : part;
    return [prefix + part, tensorOf([prefix + part, ...rest], mix(role, layer, layers.length), width)];
  };
  const ends = (untied ? [EMBEDDINGS, OUTPUT] : [EMBEDDINGS]).map((end): Weight => [
    end,
    [vocabulary, width],
  ]);
  const tensors = new Map([
    ...[...ends, lastNorm('output_norm', width), ...shared].map((weight) => stored('', 0, weight)),
    ...blocksOf(shape).flatMap((weights, layer) =>
      weights.map((weight) => stored(`blk.${layer}.`, layer, weight)),
    ),
  ]);
  mkdirSync(folder, { recursive: true });
  writeRawGguf(`${path}.partial`, { metadata: metadataOf(shape), tensors });
  renameSync(`${path}.partial`, path);
  return path;
}

function tensorOf([name, outermostFirst, fill]: Weight, type: Quantised, width: number): RawTensor {
  const shape = outermostFirst.toReversed();
  if (!fill) return randomTensor(name, type, shape, width);
  const values = new Float32Array(shape.reduce((product, length) => product * length));
  const bytes = seededBytes(name, values.length);
  const scale = 1 / 74 / Math.sqrt(shape[0] ?? 1);
  for (let index = 0; index < values.length; index++) {
    values[index] = fill === 'random' ? ((bytes[index] ?? 0) - 127.5) * scale : fill(index);
  }
  // llama.cpp's quantiser leaves this matrix in the 16 bits that it was converted to.
  const floats = name.startsWith('per_layer_model_proj') ? Float16Array.from(values) : values;
  return { type: floats === values ? 'F32' : 'F16', shape, pieces: [new Uint8Array(floats.buffer)] };
}

function metadataOf(shape: Shape): Metadata {
  const { architecture, vocabulary, width, mtp, keys } = shape;
  const { tokenizer, tokens: first, bos, eos, chatTemplate } = vocabularyOf('llama');
  const tokens = Array.from(
    { length: vocabulary },
    (_, id) => first[id] ?? { text: `w${id}`, type: TOKEN_TYPE.normal },
  );
  const texts = tokens.map(({ text }) => text);
  const own = Object.entries({
    block_count: blocksOf(shape).length,
    ...(mtp && { nextn_predict_layers: 1 }),
    context_length: 32_768,
    embedding_length: width,
    'attention.layer_norm_rms_epsilon': 1e-6,
    ...keys,
  });
  return {
    'general.architecture': typed.string(architecture),
    ...Object.fromEntries(own.map(([key, value]) => [`${architecture}.${key}`, inferType(value)])),
    'tokenizer.ggml.model': typed.string(tokenizer.model),
    'tokenizer.ggml.pre': typed.string(tokenizer.pre),
    'tokenizer.ggml.tokens': typed.strings(texts),
    'tokenizer.ggml.token_type': typed.int32s(tokens.map(({ type }) => type)),
    'tokenizer.ggml.merges': typed.strings([]),
    'tokenizer.ggml.bos_token_id': typed.uint32(texts.indexOf(bos)),
    'tokenizer.ggml.eos_token_id': typed.uint32(texts.indexOf(eos)),
    'tokenizer.ggml.add_bos_token': typed.boolean(false),
    'tokenizer.chat_template': typed.string(chatTemplate()),
  };
}
