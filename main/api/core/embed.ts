import { unitLength, type EmbeddingInput } from '../../engine/embedding.ts';
import { invalid } from '../http/errors.ts';
import { resolveFor } from './ask.ts';
import type { Exchange } from './exchange.ts';

const MAX_INPUTS = 2048;
const MAX_NAMED = 10;

interface Shortening {
  /** Each vector is cut to its first so many. */
  dimensions?: number;
  /** Whether a text that is too long for a local model loses its end, and is not refused. */
  truncate?: boolean;
}

/** Vectors of unit length. */
export async function embed(
  exchange: Exchange,
  asked: string | undefined,
  texts: (string | number[])[],
  { dimensions, truncate }: Shortening,
): Promise<{ vectors: number[][]; tokens: number }> {
  if (texts.length > MAX_INPUTS) throw invalid('input', `must hold at most ${MAX_INPUTS} texts`);
  const { services, record, signal, pace } = exchange;
  const { model } = resolveFor(exchange, asked, {}, 'embedding');
  const inputs = texts.map((text): EmbeddingInput =>
    truncate && !model.remote && typeof text === 'string' ? { truncatable: text } : text,
  );
  const { embeddings, tokens, truncated = [] } = await services.engine.embed(model, inputs, signal);
  record.promptTokens = tokens;
  if (truncated.length > 0) {
    const named = truncated.slice(0, MAX_NAMED).map((index) => `input[${index}]`);
    const more = truncated.length > MAX_NAMED ? ` and ${truncated.length - MAX_NAMED} more` : '';
    exchange.warn(`Truncated to fit the context of ${model.name}: ${named.join(', ')}${more}.`);
  }
  const vectors: number[][] = [];
  for (const vector of embeddings) {
    vectors.push(dimensions === undefined ? vector : shorten(vector, dimensions));
    await pace.rest();
  }
  return { vectors, tokens };
}

function shorten(vector: number[], dimensions: number): number[] {
  if (dimensions > vector.length)
    throw invalid('dimensions', `must be at most ${vector.length} for this model`);
  return unitLength(vector.slice(0, dimensions));
}
