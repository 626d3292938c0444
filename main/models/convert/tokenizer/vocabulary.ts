import { FILES } from '../formats/files.ts';
import type { Tokenizer, TokenizerSettings } from './schema.ts';

/** GGUF's numbers for the kinds of token. */
export const TOKEN_TYPE = { normal: 1, control: 3, userDefined: 4, unused: 5, byte: 6 } as const;

/** Both lists are indexed by token id. */
export interface Vocabulary {
  tokens: string[];
  types: number[];
}

interface TokenLists extends Pick<Tokenizer, 'added_tokens'> {
  model: { vocab: Map<string, number>; byte_fallback?: boolean };
}

/** Many models forget to mark these as special, and a user's text must never turn into one. */
const CONTROL_SPELLING = /^<[|｜].*[|｜]>$/;
const BYTE_SPELLING = /^<0x[0-9A-F]{2}>$/;

/** One token for each row of the embeddings, which are often padded beyond the last real token. */
export function buildVocabulary(
  tokenizer: TokenLists,
  settings: TokenizerSettings,
  size: number,
): Vocabulary {
  const { vocab, byte_fallback } = tokenizer.model;
  const tokens = Array.from({ length: size }, (_, id) => `[PAD${String(id)}]`);
  const types = new Array<number>(size).fill(TOKEN_TYPE.unused);
  const place = (id: number, text: string, type: number): void => {
    if (id >= size) {
      throw new Error(
        `the tokenizer gives ${JSON.stringify(text)} the id ${String(id)}, but "vocab_size" in ${FILES.config} ` +
          `is ${String(size)}. Check that all the files come from the same model.`,
      );
    }
    tokens[id] = text;
    types[id] = type;
  };

  for (const [text, id] of vocab) {
    place(id, text, byte_fallback && BYTE_SPELLING.test(text) ? TOKEN_TYPE.byte : TOKEN_TYPE.normal);
  }
  const declared = Object.entries(settings.added_tokens_decoder).map(([id, token]) => ({
    ...token,
    id: Number(id),
  }));
  for (const { id, content, special } of [...tokenizer.added_tokens, ...declared]) {
    // Fine-tuning often adds a padding token with no embedding. The model can neither read nor write it.
    if (id >= size && content === settings.pad_token) continue;
    if (special || CONTROL_SPELLING.test(content)) place(id, content, TOKEN_TYPE.control);
    // llama.cpp looks for these in the raw text, before spaces are respelled.
    else place(id, content.replaceAll('▁', ' '), TOKEN_TYPE.userDefined);
  }
  refuseRepeats(tokens);
  return { tokens, types };
}

/** llama.cpp aborts on a vocabulary with a repeated token. */
function refuseRepeats(tokens: string[]): void {
  const seen = new Set<string>();
  for (const token of tokens) {
    if (seen.has(token)) {
      throw new Error(
        `the tokenizer gives ${JSON.stringify(token)} two ids. Check that all the files come from the same model.`,
      );
    }
    seen.add(token);
  }
}
