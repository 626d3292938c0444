import { z } from 'zod';
import { FILES, readJson, readText, SPLIT_TOKENIZER, validate } from '../formats/files.ts';
import { QWEN2 } from './byte-level.ts';
import { type Tokenizer, type TokenizerSettings, vocab } from './schema.ts';

const mergeList = z.array(z.string().regex(/^[^ ]+ [^ ]+$/, 'expected two tokens on each line'));

/**
 * The tokenizer of a model that has no tokenizer.json; undefined unless it is Qwen's.
 * These files do not say how text is split into words: only the tokenizer's class does.
 */
export function readSplitTokenizer(folder: string, settings: TokenizerSettings): Tokenizer | undefined {
  if (!settings.tokenizer_class?.startsWith('Qwen2Tokenizer')) return undefined;
  const { vocabulary, merges, addedTokens } = SPLIT_TOKENIZER;
  const tokens = readJson(folder, vocabulary);
  if (tokens === undefined) {
    throw new Error(`${FILES.tokenizer} is missing, and so is ${vocabulary}. Put one beside the weights.`);
  }
  const lines = readText(folder, merges)
    ?.replace(/^#version.*/, '')
    .split(/\r?\n/)
    .filter(Boolean);
  const added = validate(addedTokens, vocab, readJson(folder, addedTokens) ?? {});
  return {
    added_tokens: Array.from(added, ([content, id]) => ({ content, id, special: false })),
    normalizer: [],
    pre_tokenizer: [
      { type: 'Split', behavior: 'Isolated', pattern: { Regex: QWEN2 } },
      { type: 'ByteLevel', use_regex: false },
    ],
    post_processor: [],
    model: {
      vocab: validate(vocabulary, vocab, tokens),
      merges: validate(merges, mergeList, lines),
      byte_fallback: false,
      ignore_merges: false,
    },
  };
}
