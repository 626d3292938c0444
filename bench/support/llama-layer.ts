import { typed, type Metadata } from '../../main/models/convert/formats/gguf-writer.ts';
import { TOKEN_TYPE } from '../../main/models/convert/tokenizer/vocabulary.ts';
import { BYTE_TOKENS } from '../../tests/support/random-model-values.ts';

type Sizes = Record<'width' | 'inner' | 'heads' | 'keyHeads' | 'head', number>;
type Matrix = [name: string, rows: number, columns: number];

/** The matrices of one Llama-shaped layer, by their names in a GGUF. */
export function layerMatrices({ width, inner, heads, keyHeads, head }: Sizes): Matrix[] {
  return [
    ['attn_q', heads * head, width],
    ['attn_k', keyHeads * head, width],
    ['attn_v', keyHeads * head, width],
    ['attn_output', width, heads * head],
    ['ffn_gate', inner, width],
    ['ffn_up', inner, width],
    ['ffn_down', width, inner],
  ];
}

/** A tokeniser with a token for each byte, made-up words up to `size`, and last the `controls`, of which the first ends a text. */
export function byteTokenizer(size: number, controls: string[]): Metadata {
  const words = size - controls.length;
  const tokens = [...Array.from({ length: words }, (_, id) => BYTE_TOKENS[id] ?? `w${id}`), ...controls];
  return {
    'tokenizer.ggml.model': typed.string('gpt2'),
    'tokenizer.ggml.pre': typed.string('qwen2'),
    'tokenizer.ggml.tokens': typed.strings(tokens),
    'tokenizer.ggml.token_type': typed.int32s(
      tokens.map((_, id) => (id < words ? TOKEN_TYPE.normal : TOKEN_TYPE.control)),
    ),
    'tokenizer.ggml.merges': typed.strings([]),
    'tokenizer.ggml.bos_token_id': typed.uint32(words),
    'tokenizer.ggml.eos_token_id': typed.uint32(words),
    'tokenizer.ggml.add_bos_token': typed.boolean(false),
  };
}
