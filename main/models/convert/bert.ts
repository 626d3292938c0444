import { z } from 'zod';
import { FAMILY_KEY } from '../../gguf/family.ts';
import { readCheckpoint, type Checkpoint } from './formats/checkpoint.ts';
import { dimensions } from './formats/config.ts';
import { FILES, validate } from './formats/files.ts';
import { typed, type Metadata } from './formats/gguf-writer.ts';
import { generalMetadata } from './metadata.ts';
import { biased, planParts, type Blueprint, type Conversion, type Part, type PlannedTensor } from './plan.ts';
import { wordPieceMetadata } from './tokenizer/wordpiece.ts';
import { transcode } from './transcode.ts';

/** The literals are what llama.cpp's encoder and our head compute. */
const fields = dimensions.extend({
  max_position_embeddings: z.uint32().positive().default(512),
  type_vocab_size: z.uint32().positive().default(2),
  layer_norm_eps: z.number().positive().default(1e-12),
  hidden_act: z.literal('gelu').optional(),
  position_embedding_type: z.literal('absolute').optional(),
  is_decoder: z.literal(false).optional(),
  tie_word_embeddings: z.literal(true).optional(),
});

type BertConfig = z.output<typeof fields>;

/** llama.cpp refuses a tensor that it does not know, so the head's vectors become keys with this prefix. */
const HEAD = 'gesso.masked_lm.';

/** The next-sentence head, a list of positions, and copies of tied weights. */
const UNUSED = /^(bert\.pooler|cls\.seq_relationship|cls\.predictions\.decoder)\.|\.position_ids$/;

export function parseBertConfig(json: unknown): BertConfig {
  const config = validate(FILES.config, fields, json);
  if (config.hidden_size % config.num_attention_heads === 0) return config;
  throw new Error(`"hidden_size" in ${FILES.config} is not a multiple of "num_attention_heads".`);
}

/** A masked language model: llama.cpp's `bert` encoder, and the head that predicts tokens from it. */
export function bertBlueprint({ folder, name, quantization }: Conversion, json: unknown): Blueprint {
  const config = parseBertConfig(json);
  const plan = planParts(partsOf(config), modernize(readCheckpoint(folder)), quantization);
  const inHeader = ({ target }: PlannedTensor): boolean => target.startsWith(HEAD);
  return {
    metadata: {
      ...generalMetadata('bert', name, quantization),
      ...shapeMetadata(config),
      ...wordPieceMetadata(folder, config.vocab_size),
      [FAMILY_KEY]: typed.string('masked-lm'),
      ...Object.fromEntries(plan.filter(inHeader).map((tensor) => [tensor.target, valuesOf(tensor)])),
    },
    computed: [],
    plan: plan.filter((tensor) => !inHeader(tensor)),
  };
}

/** The first checkpoints call a norm's weight and bias gamma and beta. */
function modernize(checkpoint: Checkpoint): Checkpoint {
  return new Map(
    [...checkpoint]
      .filter(([name]) => !UNUSED.test(name))
      .map(([name, tensor]) => [name.replace(/\.gamma$/, '.weight').replace(/\.beta$/, '.bias'), tensor]),
  );
}

function partsOf(config: BertConfig): Part[] {
  const { hidden_size: width, intermediate_size: inner, vocab_size: vocabulary } = config;
  const table = (source: string, target: string, rows: number): Part => ({
    source: `bert.embeddings.${source}_embeddings.weight`,
    target: `${target}.weight`,
    shape: [rows, width],
  });
  const block = (from: string, to: string): Part[] => [
    ...biased(`${from}.attention.self.query`, `${to}.attn_q`, width, width),
    ...biased(`${from}.attention.self.key`, `${to}.attn_k`, width, width),
    ...biased(`${from}.attention.self.value`, `${to}.attn_v`, width, width),
    ...biased(`${from}.attention.output.dense`, `${to}.attn_output`, width, width),
    ...biased(`${from}.attention.output.LayerNorm`, `${to}.attn_output_norm`, width),
    ...biased(`${from}.intermediate.dense`, `${to}.ffn_up`, inner, width),
    ...biased(`${from}.output.dense`, `${to}.ffn_down`, width, inner),
    ...biased(`${from}.output.LayerNorm`, `${to}.layer_output_norm`, width),
  ];
  return [
    table('word', 'token_embd', vocabulary),
    { ...table('position', 'position_embd', config.max_position_embeddings), exact: true },
    { ...table('token_type', 'token_types', config.type_vocab_size), exact: true },
    ...biased('bert.embeddings.LayerNorm', 'token_embd_norm', width),
    ...Array.from({ length: config.num_hidden_layers }, (_, index) =>
      block(`bert.encoder.layer.${String(index)}`, `blk.${String(index)}`),
    ).flat(),
    // llama.cpp has room for one layer of this shape after the encoder, and runs it only when it ranks texts.
    ...biased('cls.predictions.transform.dense', 'cls', width, width),
    ...biased('cls.predictions.transform.LayerNorm', `${HEAD}norm`, width),
    { source: 'cls.predictions.bias', target: `${HEAD}output.bias`, shape: [vocabulary] },
  ];
}

function shapeMetadata(config: BertConfig): Metadata {
  return {
    'bert.block_count': typed.uint32(config.num_hidden_layers),
    'bert.context_length': typed.uint32(config.max_position_embeddings),
    'bert.embedding_length': typed.uint32(config.hidden_size),
    'bert.feed_forward_length': typed.uint32(config.intermediate_size),
    'bert.attention.head_count': typed.uint32(config.num_attention_heads),
    'bert.attention.layer_norm_epsilon': typed.float32(config.layer_norm_eps),
    'bert.attention.causal': typed.boolean(false),
    'tokenizer.ggml.token_type_count': typed.uint32(config.type_vocab_size),
  };
}

function valuesOf(vector: PlannedTensor): Metadata[string] {
  const pieces = Array.from(
    transcode(vector, () => undefined),
    (bytes) => [...new Float32Array(bytes.slice().buffer)],
  );
  return typed.float32s(pieces.flat());
}
