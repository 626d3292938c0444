import { z } from 'zod';
import { FILES, readJson, validate } from '../formats/files.ts';
import { type Metadata, typed } from '../formats/gguf-writer.ts';
import { addedTokens, readTokenizerSettings, vocab } from './schema.ts';
import { buildVocabulary } from './vocabulary.ts';

const CONTINUATION = '##';

/** The literals are what llama.cpp has built in. */
const wordPiece = z.object({
  added_tokens: addedTokens,
  normalizer: z.object({
    type: z.literal('BertNormalizer'),
    clean_text: z.literal(true),
    handle_chinese_chars: z.literal(true),
    lowercase: z.boolean(),
    strip_accents: z.boolean().nullish(),
  }),
  pre_tokenizer: z.object({ type: z.literal('BertPreTokenizer') }),
  model: z.object({ continuing_subword_prefix: z.literal(CONTINUATION), vocab }),
});

/** WordPiece marks the pieces that continue a word, and llama.cpp those that start one. */
function respell(piece: string): string {
  const continues = piece.startsWith(CONTINUATION) && piece !== CONTINUATION;
  return continues ? piece.slice(CONTINUATION.length) : `▁${piece}`;
}

/** Everything that GGUF keeps under "tokenizer" for BERT. A text begins with [CLS] and ends with [SEP]. */
export function wordPieceMetadata(folder: string, size: number): Metadata {
  const tokenizer = validate(FILES.tokenizer, wordPiece, readJson(folder, FILES.tokenizer));
  const settings = readTokenizerSettings(folder);
  const pieces = new Map(Array.from(tokenizer.model.vocab, ([piece, id]) => [respell(piece), id]));
  const { tokens, types } = buildVocabulary({ ...tokenizer, model: { vocab: pieces } }, settings, size);
  const special = (token: string): Metadata[string] => {
    if (tokens.includes(token)) return typed.uint32(tokens.indexOf(token));
    throw new Error(`${FILES.tokenizer} has no ${token} token, which a masked language model needs.`);
  };
  const { lowercase, strip_accents } = tokenizer.normalizer;
  return {
    'tokenizer.ggml.model': typed.string('bert'),
    'tokenizer.ggml.pre': typed.string('default'),
    'tokenizer.ggml.normalizer.lowercase': typed.boolean(lowercase),
    'tokenizer.ggml.normalizer.strip_accents': typed.boolean(strip_accents ?? lowercase),
    'tokenizer.ggml.tokens': typed.strings(tokens),
    'tokenizer.ggml.token_type': typed.int32s(types),
    'tokenizer.ggml.bos_token_id': special('[CLS]'),
    'tokenizer.ggml.eos_token_id': special('[SEP]'),
    // llama.cpp's spelling.
    'tokenizer.ggml.seperator_token_id': special('[SEP]'),
    'tokenizer.ggml.unknown_token_id': special('[UNK]'),
    'tokenizer.ggml.padding_token_id': special('[PAD]'),
    'tokenizer.ggml.mask_token_id': special('[MASK]'),
  };
}
