import { join } from 'node:path';
import { typed, writeGguf } from '../../../main/models/convert/formats/gguf-writer.ts';
import { TOKEN_TYPE } from '../../../main/models/convert/tokenizer/vocabulary.ts';
import { temporaryHome } from '../../support/home.ts';
import { seededValues } from '../../support/random-model-values.ts';

export const POSITIONS = 64;
const WIDTH = 32;
const SPECIAL = ['[PAD]', '[UNK]', '[CLS]', '[SEP]', '[MASK]'];
const LETTERS = 'abcdefghijklmnopqrstuvwxyz'.split('');
const TOKENS = [...SPECIAL, ...LETTERS, ...LETTERS.map((letter) => `▁${letter}`)];

const biased = (name: string, ...shape: number[]): [string, number[]][] => [
  [`${name}.weight`, shape],
  [`${name}.bias`, [WIDTH]],
];

const SHAPES: [string, number[]][] = [
  ['token_embd.weight', [TOKENS.length, WIDTH]],
  ['position_embd.weight', [POSITIONS, WIDTH]],
  ['token_types.weight', [2, WIDTH]],
  ...['token_embd_norm', 'blk.0.attn_output_norm', 'blk.0.layer_output_norm'].flatMap((name) =>
    biased(name, WIDTH),
  ),
  ...['attn_q', 'attn_k', 'attn_v', 'attn_output', 'ffn_up', 'ffn_down'].flatMap((name) =>
    biased(`blk.0.${name}`, WIDTH, WIDTH),
  ),
];

/** The path of a one-layer BERT with seeded weights, a token for each letter, and llama.cpp's `pooling` type. */
export function randomBert(pooling: number) {
  const path = join(temporaryHome(), 'random-bert.gguf');
  const metadata = {
    'general.architecture': typed.string('bert'),
    'bert.block_count': typed.uint32(1),
    'bert.context_length': typed.uint32(POSITIONS),
    'bert.embedding_length': typed.uint32(WIDTH),
    'bert.feed_forward_length': typed.uint32(WIDTH),
    'bert.attention.head_count': typed.uint32(1),
    'bert.attention.layer_norm_epsilon': typed.float32(1e-12),
    'bert.attention.causal': typed.boolean(false),
    'bert.pooling_type': typed.uint32(pooling),
    'tokenizer.ggml.model': typed.string('bert'),
    'tokenizer.ggml.token_type_count': typed.uint32(2),
    'tokenizer.ggml.tokens': typed.strings(TOKENS),
    'tokenizer.ggml.token_type': typed.int32s(
      TOKENS.map((token) => (SPECIAL.includes(token) ? TOKEN_TYPE.control : TOKEN_TYPE.normal)),
    ),
    ...Object.fromEntries(
      ['padding', 'unknown', 'bos', 'seperator', 'mask'].map((role, id) => [
        `tokenizer.ggml.${role}_token_id`,
        typed.uint32(id),
      ]),
    ),
  };
  const tensors = SHAPES.map(([name, shape]) => {
    const values = seededValues(name, shape).map((value) => (name.endsWith('norm.weight') ? 1 : value / 4));
    return { name, shape, type: 'F32' as const, pieces: [new Uint8Array(values.buffer)] };
  });
  writeGguf(path, metadata, tensors);
  return path;
}
