import { FILES } from '../formats/files.ts';
import { type Metadata, typed } from '../formats/gguf-writer.ts';
import type { Step, Tokenizer } from './schema.ts';

const CONTRACTIONS = "(?i:'s|'t|'re|'ve|'m|'ll|'d)";
const LEAD = String.raw`[^\r\n\p{L}\p{N}]?`;
const UPPER = String.raw`[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`;
const LOWER = String.raw`[\p{Ll}\p{Lm}\p{Lo}\p{M}]`;
const SYMBOLS = String.raw` ?[^\s\p{L}\p{N}]+`;
const SPACES = String.raw`\s*[\r\n]+|\s+(?!\S)|\s+`;

const LLAMA3 = String.raw`${CONTRACTIONS}|${LEAD}\p{L}+|\p{N}{1,3}|${SYMBOLS}[\r\n]*|${SPACES}`;
export const QWEN2 = String.raw`${CONTRACTIONS}|${LEAD}\p{L}+|\p{N}|${SYMBOLS}[\r\n]*|${SPACES}`;
const TEKKEN = String.raw`${LEAD}${UPPER}*${LOWER}+|${LEAD}${UPPER}+${LOWER}*|\p{N}|${SYMBOLS}[\r\n/]*|${SPACES}`;

/**
 * llama.cpp cannot be given a pattern, only the name of one that it has built in.
 * `wholeWords` is "ignore_merges": a word that is itself a token is taken without merging.
 */
const PRE_TOKENIZERS = [
  { name: 'gpt-2', steps: ['words and bytes'], wholeWords: false },
  { name: 'smollm', steps: ['digits', 'words and bytes'], wholeWords: false },
  { name: 'llama-bpe', steps: [LLAMA3, 'bytes'], wholeWords: true },
  { name: 'smaug-bpe', steps: [LLAMA3, 'bytes'], wholeWords: false },
  { name: 'qwen2', steps: [QWEN2, 'bytes'], wholeWords: false },
  { name: 'tekken', steps: [TEKKEN, 'bytes'], wholeWords: true },
];

/** Byte-level BPE, as in GPT-2, Llama 3 and Qwen. */
export function byteLevelMetadata(tokenizer: Tokenizer): Metadata {
  // Typed text is nearly always in NFC already.
  const normalizer = tokenizer.normalizer.find(({ type }) => type !== 'NFC');
  if (normalizer) throw unsupportedTokenizer(`changes text with a ${normalizer.type} normaliser`);
  return {
    'tokenizer.ggml.model': typed.string('gpt2'),
    'tokenizer.ggml.pre': typed.string(identify(tokenizer)),
    'tokenizer.ggml.merges': typed.strings(tokenizer.model.merges),
    'tokenizer.ggml.add_space_prefix': typed.boolean(false),
  };
}

export function unsupportedTokenizer(how: string): Error {
  return new Error(
    `${FILES.tokenizer} ${how}, which cannot be imported: the model would misread its prompts. ` +
      'Look for a GGUF version of the model.',
  );
}

function identify({ pre_tokenizer, model }: Tokenizer): string {
  const described = pre_tokenizer.map(describe).join('\n');
  const match = PRE_TOKENIZERS.find(
    ({ steps, wholeWords }) => steps.join('\n') === described && wholeWords === model.ignore_merges,
  );
  if (match) return match.name;
  const types = pre_tokenizer.map(({ type }) => type).join(', ');
  throw unsupportedTokenizer(`splits text with an unknown pre-tokenizer (${types || 'none'})`);
}

function describe(step: Step): string {
  if (step.type === 'ByteLevel' && !step.add_prefix_space)
    return step.use_regex === false ? 'bytes' : 'words and bytes';
  if (step.type === 'Digits' && step.individual_digits) return 'digits';
  // The known patterns match every character, so keeping only the matches is the same as isolating them.
  const isolates = step.behavior === (step.invert ? 'Removed' : 'Isolated');
  if (step.type === 'Split' && isolates && step.pattern?.Regex) return step.pattern.Regex;
  return step.type;
}
