import { unitLength, type EmbeddingInput, type Embeddings } from '../../../inference/embedding.ts';
import { RequestError } from '../../../inference/request-error.ts';
import { invalid } from '../http/errors.ts';
import { resolveFor } from './ask.ts';
import type { Exchange } from './exchange.ts';

const MAX_INPUTS = 2048;
const MAX_NAMED = 10;
/** A text that is cut for a remote model may be shorter by this share than the longest that would fit. */
const SLACK = 1 / 16;

type Input = string | number[];
type Embed = (inputs: EmbeddingInput[]) => Promise<Embeddings>;

interface Shortening {
  /** How many leading dimensions of each vector to keep. */
  dimensions?: number;
  /** Whether a text that is too long loses its end, and is not refused. */
  truncate?: boolean;
}

/** Vectors of unit length. */
export async function embed(
  exchange: Exchange,
  asked: string | undefined,
  texts: Input[],
  { dimensions, truncate }: Shortening,
): Promise<{ vectors: number[][]; tokens: number }> {
  if (texts.length > MAX_INPUTS) throw invalid('input', `must hold at most ${MAX_INPUTS} texts`);
  const { services, record, signal, pace } = exchange;
  const { model } = resolveFor(exchange, asked, {}, 'embedding');
  const run: Embed = (inputs) => services.inference.embed(model, inputs, signal);
  const cutToFit = model.kind === 'remote' ? cutByTrial : cutByEngine;
  const { embeddings, tokens, truncated = [] } = await (truncate ? cutToFit(run, texts) : run(texts));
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

function cutByEngine(run: Embed, texts: Input[]): Promise<Embeddings> {
  return run(texts.map((text) => (typeof text === 'string' ? { truncatable: text } : text)));
}

/** A remote engine does not say where a text would fit, so one that it refuses is bisected. */
async function cutByTrial(run: Embed, texts: Input[]): Promise<Embeddings> {
  const attempt = (inputs: Input[]): Promise<Embeddings | undefined> =>
    run(inputs).catch((error: unknown) => {
      if (error instanceof RequestError && error.code === 'context-overflow') return undefined;
      throw error;
    });
  const together = await attempt(texts);
  if (together) return together;

  const all: Required<Embeddings> = { embeddings: [], tokens: 0, truncated: [] };
  for (const [index, text] of texts.entries()) {
    let best = await attempt([text]);
    if (!best) all.truncated.push(index);
    let [fits, fails] = [best ? text.length : 0, text.length];
    while (fails - fits > Math.max(fails * SLACK, 1)) {
      const length = Math.floor((fits + fails) / 2);
      const head = text.slice(0, length);
      const found = await attempt([typeof head === 'string' ? head.toWellFormed() : head]);
      if (found) [best, fits] = [found, length];
      else fails = length;
    }
    // If no part of it fits, the engine's own refusal is the answer.
    best ??= await run([text]);
    all.embeddings.push(...best.embeddings);
    all.tokens += best.tokens;
  }
  return all;
}

function shorten(vector: number[], dimensions: number): number[] {
  if (dimensions > vector.length)
    throw invalid('dimensions', `must be at most ${vector.length} for this model`);
  return unitLength(vector.slice(0, dimensions));
}
