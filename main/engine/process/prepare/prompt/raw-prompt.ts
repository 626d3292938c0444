import type { GenerationRequest } from '../../../../inference/generation.ts';
import { RequestError } from '../../../../inference/request-error.ts';
import type { PromptBuilder } from './prompt-builder.ts';
import type { Vocabulary } from '../../formats/vocabulary.ts';

type Raw = NonNullable<GenerationRequest['raw']>;

/** Ids are taken as they are. In a text the caller stands in for the template, so it may spell control tokens. */
export function rawTokens(
  { prompt, suffix }: Raw,
  prompts: PromptBuilder,
  vocabulary: Vocabulary,
  most: number,
): number[] {
  if (typeof prompt !== 'string') checkTokens(prompt, vocabulary);
  if (suffix) return aroundGap(prompt, suffix, vocabulary, most);
  const tokens = typeof prompt === 'string' ? [...prompts.tokenize(prompt, most)] : prompt;
  // The first token has to follow from something.
  if (tokens.length > 0) return tokens;
  if (vocabulary.opening >= 0) return [vocabulary.opening];
  throw new RequestError('invalid', 'The prompt is empty, and this model has no token to begin a text with.');
}

export function checkTokens(tokens: readonly number[], { size }: Vocabulary): void {
  const stray = tokens.find((token) => !Number.isInteger(token) || token < 0 || token >= size);
  if (stray === undefined) return;
  throw new RequestError(
    'invalid',
    `There is no token ${stray}: this model's ids run from 0 to ${size - 1}.`,
  );
}

/** Both sides are a file's text, whatever they spell. */
function aroundGap(prompt: Raw['prompt'], suffix: string, vocabulary: Vocabulary, most: number): number[] {
  const { prefix: beforePrefix, suffix: beforeSuffix, middle } = vocabulary.tables();
  if (beforePrefix < 0 || beforeSuffix < 0 || middle < 0) {
    throw new RequestError(
      'invalid',
      'This model has no tokens for filling in the middle, so it cannot take a suffix. Leave it out, or use a code model.',
    );
  }
  const bos = vocabulary.requiredBos === null ? [] : [vocabulary.requiredBos];
  const prefix = typeof prompt === 'string' ? vocabulary.tokenize(prompt, most) : prompt;
  return [...bos, beforePrefix, ...prefix, beforeSuffix, ...vocabulary.tokenize(suffix, most), middle];
}
