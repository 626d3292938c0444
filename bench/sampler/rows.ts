import { Vocabulary } from '../../main/engine/process/formats/vocabulary.ts';
import { normal, seededRandom } from '../../tests/sampler/support/peer.ts';
import { realModel } from '../../tests/support/real-model.ts';
import { quantile } from '../support/statistics.ts';
import type { BenchAddon, Rows } from './native.ts';

/** Steps take these in rotation, so that no branch predictor learns one row. */
export const ROW_COUNT = 16;

/** The model reads this, and the rows are its logits for the last words. */
const PASSAGE =
  'The keeper climbed the stairs each evening to light the lamp. One night a storm came in from the west, ' +
  'and he saw a small boat near the rocks. He ran down to the shore with a rope, and he called out to the men ' +
  'on board, but the wind was too loud for them to hear him.';

function fill(size: number, row: (random: () => number) => () => number): Rows {
  const logits = new Float32Array(size * ROW_COUNT);
  for (let index = 0; index < ROW_COUNT; index++) {
    const next = row(seededRandom(index + 1));
    for (let token = 0; token < size; token++) logits[index * size + token] = next();
  }
  return { logits, size };
}

/** Zipf's law, with an exponent for each row from a range that gives about the real model's entropies. */
export function peakedRows(size: number): Rows {
  return fill(size, (random) => {
    const exponent = 1.25 + 0.75 * random();
    return () => -exponent * Math.log(random());
  });
}

/** Standard normal logits, of which top-p keeps about three in four. */
export function flatRows(size: number): Rows {
  return fill(size, (random) => () => normal(random));
}

export async function realRows(addon: BenchAddon): Promise<Rows> {
  const { path } = await realModel();
  const vocabulary = new Vocabulary(path);
  return { logits: addon.captureRows(path, vocabulary.tokenize(PASSAGE), ROW_COUNT), size: vocabulary.size };
}

/** How peaked rows are, so that made-up ones can be held against the model's. */
export function describeRows({ logits, size }: Rows): string {
  const entropies: number[] = [];
  const supports: number[] = [];
  for (let start = 0; start < logits.length; start += size) {
    const sorted = logits
      .slice(start, start + size)
      .sort()
      .reverse();
    const weights = Float64Array.from(sorted, (logit) => Math.exp(logit - (sorted[0] ?? 0)));
    const mass = weights.reduce((sum, weight) => sum + weight);
    entropies.push(weights.reduce((sum, weight) => sum - (weight / mass) * Math.log(weight / mass), 0));
    let passed = 0;
    supports.push(1 + weights.findIndex((weight) => (passed += weight) >= 0.95 * mass));
  }
  const [support, widest] = [0.5, 1].map((share) => Math.round(quantile(supports, share)));
  return `median entropy ${quantile(entropies, 0.5).toFixed(1)} nats; top-p keeps ${support} tokens at the median, ${widest} at most`;
}
