import { setImmediate } from 'node:timers/promises';
import { formatCount } from '../../../../contract/format.ts';
import { unitLength, type EmbeddingInput, type Embeddings } from '../../embedding.ts';
import { RequestError } from '../../request-error.ts';
import type { Standby } from '../standby.ts';
import type { EmbeddingModel } from './load-embedder.ts';

/** Each input has a pass of its own, so its vector does not depend on the others. Undefined when cancelled. */
export async function embed(
  model: EmbeddingModel,
  inputs: EmbeddingInput[],
  signal: AbortSignal,
  standby?: Standby,
): Promise<Embeddings | undefined> {
  const truncated: number[] = [];
  const sequences = inputs.map((input, index) => {
    const title = `Input ${index + 1}`;
    const mayTruncate = typeof input === 'object' && 'truncatable' in input;
    const tokens = tokensOf(model, mayTruncate ? input.truncatable : input, title);
    const { contextLength } = model.placement;
    if (tokens.length <= contextLength) return tokens;
    if (!mayTruncate) {
      throw new RequestError(
        'context-overflow',
        `${title} has ${formatCount(tokens.length, 'token')}, and the model reads at most ${formatCount(contextLength, 'token')}. Split it into shorter texts.`,
      );
    }
    truncated.push(index);
    return truncate(model, tokens);
  });
  const embeddings: number[][] = [];
  for (const tokens of sequences) {
    // Between passes, a cancellation can arrive and other requests get their turn.
    await setImmediate();
    await standby?.over;
    if (signal.aborted) return undefined;
    embeddings.push(unitLength([...model.embedder.embed(tokens)]));
  }
  return { embeddings, tokens: sequences.reduce((sum, { length }) => sum + length, 0), truncated };
}

function tokensOf({ embedder }: EmbeddingModel, input: string | number[], title: string): Int32Array {
  const isUnknown = (token: number): boolean =>
    !Number.isInteger(token) || token < 0 || token >= embedder.vocabularySize;
  const unknown = typeof input === 'string' ? undefined : input.find(isUnknown);
  if (unknown !== undefined)
    throw new RequestError('invalid', `${title} holds ${unknown}, which is no token of this model.`);

  const tokens = typeof input === 'string' ? embedder.tokenize(input) : Int32Array.from(input);
  if (input.length === 0 || tokens.length === 0) throw new RequestError('invalid', `${title} is empty.`);
  return tokens;
}

/** The token that closes a text is kept, since some models take their whole vector from it. */
function truncate({ embedder, placement }: EmbeddingModel, tokens: Int32Array): Int32Array {
  const closing = embedder.tokenize('').at(-1);
  const kept = tokens.slice(0, placement.contextLength);
  return closing !== undefined && tokens.at(-1) === closing ? kept.with(-1, closing) : kept;
}
