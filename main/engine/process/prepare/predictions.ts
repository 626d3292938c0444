import type { GenerationRequest } from '../../../inference/generation.ts';
import type { Vocabulary } from '../formats/vocabulary.ts';

export function predictedTokens(
  { predictions = [] }: GenerationRequest,
  vocabulary: Vocabulary,
): Int32Array[] {
  return predictions.map((text) => vocabulary.tokenize(text));
}
