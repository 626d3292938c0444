import { RequestError } from './request-error.ts';

/**
 * A text, to which the model's opening and closing tokens are added, or tokens, which are read as they are. One that
 * is too long is refused, unless it is given to a local model as `truncatable`.
 */
export type EmbeddingInput = string | number[] | { truncatable: string };

export interface Embeddings {
  /** One vector of unit length for each input. */
  embeddings: number[][];
  /** In all inputs together. */
  tokens: number;
  /** The indexes of the inputs that lost their end. */
  truncated?: number[];
}

export function notAnEmbedder(name: string): RequestError {
  return new RequestError(
    'invalid',
    `${name} is not an embedding model: its file names no pooling. Use one that was trained for it, such as nomic-embed-text, EmbeddingGemma or Qwen3-Embedding.`,
  );
}

export function unitLength(vector: number[]): number[] {
  const length = Math.sqrt(vector.reduce((sum, value) => sum + value * value, 0));
  if (!Number.isFinite(length))
    throw new Error('The embedding is not finite. The model file may be damaged.');
  return vector.map((value) => (length > 0 ? Math.fround(value / length) : 0));
}
