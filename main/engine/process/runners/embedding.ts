import { setImmediate } from 'node:timers/promises';
import { formatCount } from '../../../../contract/format.ts';
import { unitLength, type EmbeddingInput, type Embeddings } from '../../../inference/embedding.ts';
import { RequestError } from '../../../inference/request-error.ts';
import { tokenizeInPieces } from '../formats/long-text.ts';
import { commonPrefixLength } from '../jobs/spans.ts';
import type { EmbeddingModel } from '../load/load-embedder.ts';
import type { Runner } from './runner.ts';
import type { Standby } from './standby.ts';

/** A text that is refused is counted up to this many contexts. */
const MOST_COUNTED = 4;

/** Runs a model that turns texts into vectors. */
export class EmbeddingRunner implements Runner {
  readonly model: EmbeddingModel;
  readonly decoder = null;
  readonly preparingMs = 0;
  readonly #standby: Standby;

  constructor(model: EmbeddingModel, standby: Standby) {
    this.model = model;
    this.#standby = standby;
  }

  /**
   * Yields each input's embedding, once all have been found to fit. Each input has a pass of its own, so its vector
   * does not depend on the others. Between inputs, a cancellation can arrive and other requests get their turn.
   */
  async *embed(inputs: EmbeddingInput[], signal: AbortSignal): AsyncGenerator<Embeddings, void> {
    const sequences = [];
    for (const [index, input] of inputs.entries()) {
      await setImmediate();
      if (signal.aborted) return;
      sequences.push(sequenceOf(this.model, input, `Input ${index + 1}`));
    }
    for (const [index, { tokens, isCut }] of sequences.entries()) {
      await setImmediate();
      await this.#standby.over;
      if (signal.aborted) return;
      const vector = unitLength([...this.model.embedder.embed(tokens)]);
      yield { embeddings: [vector], tokens: tokens.length, truncated: isCut ? [index] : [] };
    }
  }

  generate(): never {
    const message = `${this.model.name} is an embedding model, and writes no text. Choose a chat model.`;
    throw new RequestError('invalid', message);
  }

  countTokens(): never {
    return this.generate();
  }
}

/** A text that is cut keeps the token that closes it, since some models take their whole vector from that. */
function sequenceOf(
  { embedder, placement: { contextLength } }: EmbeddingModel,
  input: EmbeddingInput,
  title: string,
): { tokens: Int32Array; isCut: boolean } {
  const mayCut = typeof input === 'object' && 'truncatable' in input;
  const given = mayCut ? input.truncatable : input;
  const isUnknown = (token: number): boolean =>
    !Number.isInteger(token) || token < 0 || token >= embedder.vocabularySize;
  const unknown = typeof given === 'string' ? undefined : given.find(isUnknown);
  if (unknown !== undefined)
    throw new RequestError('invalid', `${title} holds ${unknown}, which is no token of this model.`);

  // The embedder puts the model's opening and closing tokens around any text, also an empty one.
  const frame = typeof given === 'string' ? embedder.tokenize('') : new Int32Array();
  const opening = commonPrefixLength(frame, embedder.tokenize('a'));
  const unframed = (text: string): Int32Array => {
    const framed = embedder.tokenize(text);
    return framed.subarray(opening, framed.length - (frame.length - opening));
  };
  const room = contextLength - frame.length;
  const most = mayCut ? room : MOST_COUNTED * contextLength;
  const body = typeof given === 'string' ? tokenizeInPieces(given, unframed, most) : given;
  if (given.length === 0 || frame.length + body.length === 0)
    throw new RequestError('invalid', `${title} is empty.`);
  const isCut = body.length > room;
  if (isCut && !mayCut) {
    const length =
      body.length > most
        ? `more than ${formatCount(most, 'token')}`
        : formatCount(frame.length + body.length, 'token');
    throw new RequestError(
      'context-overflow',
      `${title} has ${length}, and the model reads at most ${formatCount(contextLength, 'token')}. Split it into shorter texts.`,
    );
  }
  const tokens = Int32Array.from([
    ...frame.subarray(0, opening),
    ...body.slice(0, room),
    ...frame.subarray(opening),
  ]);
  return { tokens, isCut };
}
