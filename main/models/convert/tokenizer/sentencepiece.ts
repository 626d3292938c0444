import { type Metadata, typed } from '../formats/gguf-writer.ts';
import { unsupportedTokenizer } from './byte-level.ts';
import type { Step, Tokenizer, TokenizerSettings } from './schema.ts';
import { TOKEN_TYPE, type Vocabulary } from './vocabulary.ts';

/** BPE over characters with bytes to fall back on, as in Llama 2, TinyLlama and Mistral 7B. */
export function sentencePieceMetadata(
  tokenizer: Tokenizer,
  settings: TokenizerSettings,
  vocabulary: Vocabulary,
): Metadata {
  const steps = [...tokenizer.normalizer, ...tokenizer.pre_tokenizer];
  const foreign = steps.find((step) => !concernsSpaces(step));
  if (foreign) throw unsupportedTokenizer(`has a ${foreign.type} step in a SentencePiece tokenizer`);
  // llama.cpp throws from within tokenising when it needs a byte that has no token.
  if (vocabulary.types.filter((type) => type === TOKEN_TYPE.byte).length < 256) {
    throw unsupportedTokenizer('lacks tokens for some bytes');
  }
  return {
    'tokenizer.ggml.model': typed.string('llama'),
    'tokenizer.ggml.pre': typed.string('default'),
    'tokenizer.ggml.scores': typed.float32s(scoresOf(tokenizer.model.merges, vocabulary.tokens)),
    'tokenizer.ggml.add_space_prefix': typed.boolean(settings.add_prefix_space ?? steps.some(prependsSpace)),
  };
}

/** llama.cpp joins the pair whose result scores highest, so an earlier merge must give a higher score. */
function scoresOf(merges: string[], tokens: string[]): number[] {
  const ranks = new Map<string, number>();
  for (const [rank, merge] of merges.entries()) {
    const result = merge.replace(' ', '');
    if (!ranks.has(result)) ranks.set(result, rank);
  }
  return tokens.map((token) => -(ranks.get(token) ?? merges.length));
}

function concernsSpaces({ type, pattern }: Step): boolean {
  return type === 'Prepend' || type === 'Metaspace' || (type === 'Replace' && pattern?.String === ' ');
}

function prependsSpace({ type, prepend_scheme, add_prefix_space }: Step): boolean {
  return (
    type === 'Prepend' || (type === 'Metaspace' && prepend_scheme !== 'never' && add_prefix_space !== false)
  );
}
