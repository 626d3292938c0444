import { BYTE_TOKENS } from '../../../support/random-model-values.ts';
import { PROMPT } from './texts.ts';

const split = (Regex: string) => ({
  type: 'Sequence',
  pretokenizers: [
    { type: 'Split', pattern: { Regex }, behavior: 'Isolated', invert: false },
    byteLevel(false),
  ],
});

const byteLevel = (use_regex: boolean) => ({
  type: 'ByteLevel',
  add_prefix_space: false,
  trim_offsets: true,
  use_regex,
});

/** As each family's tokenizer.json spells it. */
export const PRE_TOKENIZERS = {
  gpt2: byteLevel(true),
  llama3: split(
    String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`,
  ),
  qwen: split(
    String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`,
  ),
  tekken: split(
    String.raw`[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+`,
  ),
};

/**
 * A merge for every pair of neighbours, in an order unrelated to the text. Many straddle a place
 * where only some pre-tokenizers split, so the wrong one, or the wrong order, gives other tokens.
 */
function mergesOf(symbols: string[]) {
  const pairs = new Map(
    symbols.slice(1).map((symbol, index) => [symbols[index] + symbol, [symbols[index], symbol]]),
  );
  return [...pairs].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, pair]) => pair);
}

const idsOf = (tokens: string[]) => Object.fromEntries(tokens.map((token, id) => [token, id]));

function addedTokens(texts: string[], firstId: number, plain: string[] = []) {
  const flags = { single_word: false, lstrip: false, rstrip: false, normalized: false };
  return texts.map((content, index) => ({
    id: firstId + index,
    content,
    special: !plain.includes(content),
    ...flags,
  }));
}

function prepending(token: string, id: number) {
  const single = [{ SpecialToken: { id: token, type_id: 0 } }, { Sequence: { id: 'A', type_id: 0 } }];
  const pair = [...single, single[0], { Sequence: { id: 'B', type_id: 1 } }];
  return {
    type: 'TemplateProcessing',
    single,
    pair,
    special_tokens: { [token]: { id: token, ids: [id], tokens: [token] } },
  };
}

interface ByteLevelOptions {
  family: keyof typeof PRE_TOKENIZERS;
  special: string[];
  /** Added tokens that are not marked special. */
  plain?: string[];
  /** The post-processor puts the first special token before each text. */
  prepend?: boolean;
  ignoreMerges?: boolean;
  /** The older spelling of merges, "a b". */
  joinMerges?: boolean;
}

export function byteLevelTokenizer({
  family,
  special,
  plain = [],
  prepend,
  ignoreMerges = false,
  joinMerges,
}: ByteLevelOptions) {
  const merges = mergesOf([...Buffer.from(PROMPT)].map((byte) => BYTE_TOKENS[byte]));
  // No merge leads to "gesso", so only a tokenizer that ignores merges finds it.
  const tokens = [...BYTE_TOKENS, ...merges.map((pair) => pair.join('')), 'gesso', '__proto__'];
  return {
    version: '1.0',
    added_tokens: addedTokens([...special, ...plain], tokens.length, plain),
    normalizer: family === 'qwen' ? { type: 'NFC' } : null,
    pre_tokenizer: PRE_TOKENIZERS[family],
    post_processor: prepend
      ? { type: 'Sequence', processors: [byteLevel(true), prepending(special[0], tokens.length)] }
      : null,
    decoder: byteLevel(true),
    model: {
      type: 'BPE',
      ignore_merges: ignoreMerges,
      vocab: idsOf(tokens),
      merges: joinMerges ? merges.map((pair) => pair.join(' ')) : merges,
    },
  };
}

/** Llama 2's kind. Its ids run against its merges, so scores taken from ids would show. */
export function sentencePieceTokenizer() {
  const special = ['<unk>', '<s>', '</s>'];
  const bytes = BYTE_TOKENS.map((_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`);
  const symbols = ` ${PROMPT}`.replaceAll(' ', '▁').match(/[!-~▁è]/g) ?? [];
  const merges = mergesOf(symbols);
  const tokens = [
    ...special,
    ...bytes,
    ...merges.map((pair) => pair.join('')).reverse(),
    ...new Set(symbols),
  ];
  const replace = (from: string, content: string) => ({
    type: 'Replace',
    pattern: { String: from },
    content,
  });
  const strip = { type: 'Strip', content: ' ', start: 1, stop: 0 };
  return {
    version: '1.0',
    added_tokens: addedTokens(special, 0),
    normalizer: { type: 'Sequence', normalizers: [{ type: 'Prepend', prepend: '▁' }, replace(' ', '▁')] },
    pre_tokenizer: null,
    post_processor: prepending('<s>', 1),
    decoder: {
      type: 'Sequence',
      decoders: [replace('▁', ' '), { type: 'ByteFallback' }, { type: 'Fuse' }, strip],
    },
    model: {
      type: 'BPE',
      unk_token: '<unk>',
      fuse_unk: true,
      byte_fallback: true,
      vocab: idsOf(tokens),
      merges,
    },
  };
}
