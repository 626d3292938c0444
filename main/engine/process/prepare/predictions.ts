import type { GenerationRequest } from '../../../inference/generation.ts';
import type { Vocabulary } from '../formats/vocabulary.ts';

/** Of all a request's predictions together. It bounds the time to tokenise them, and the size of their index. */
export const MOST_PREDICTED = 2 ** 17;

export function predictedTokens(
  { predictions = [], settings }: GenerationRequest,
  vocabulary: Vocabulary,
): Int32Array[] {
  // A reproducible reply drafts nothing.
  if (settings.reproducible) return [];
  let room = MOST_PREDICTED;
  return predictions.flatMap((text) => {
    const tokens = room > 0 ? vocabulary.tokenize(text, room).slice(0, room) : [];
    room -= tokens.length;
    return tokens.length > 0 ? [Int32Array.from(tokens)] : [];
  });
}
