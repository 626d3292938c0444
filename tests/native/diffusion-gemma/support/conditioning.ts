import { randomTensor } from '../../../support/random-blocks.ts';
import type { RawGguf } from './raw-gguf.ts';
import { type Edit, tensorIn, unquantised } from './variants.ts';

/** The golden model's. */
export const WIDTH = 32;
/** One whole slice of the transposed embedding, and one that ends within a piece. */
export const VOCABULARY = 16_384 + 512 + 96;

const random = () => randomTensor('embedding', 'Q8_0', [WIDTH, VOCABULARY], WIDTH);

export const largeVocabulary: Edit = ({ tensors }) => {
  tensors.set('token_embd.weight', random());
};

function embeddingTable() {
  const file: RawGguf = { metadata: {}, tensors: new Map([['table', random()]]) };
  unquantised(file);
  return new Float32Array(Uint8Array.from(Buffer.concat([...tensorIn(file, 'table').pieces])).buffer);
}

const TABLE = embeddingTable();
const rowOf = (values: Float32Array, row: number, length: number) =>
  values.subarray(row * length, (row + 1) * length);
const LONGEST = Math.max(
  ...Array.from({ length: VOCABULARY }, (_, token) => Math.hypot(...rowOf(TABLE, token, WIDTH))),
);

/**
 * How far each row of `found` is from the exact expected embedding under `logits`, as a share of the longest
 * embedding. Both are of a model with `largeVocabulary`.
 */
export function conditioningErrors(
  found: Float32Array,
  logits: Float32Array,
  temperature: number,
  banned: number[] = [],
) {
  return Array.from({ length: logits.length / VOCABULARY }, (_, row) => {
    const own = Float64Array.from(rowOf(logits, row, VOCABULARY));
    for (const token of banned) own[token] = -Infinity;
    const best = own.reduce((most, logit) => Math.max(most, logit));
    const weights = own.map((logit) => Math.exp((logit - best) / temperature));
    const mass = weights.reduce((sum, weight) => sum + weight);
    const differences = rowOf(found, row, WIDTH).map(
      (value, column) =>
        value / Math.sqrt(WIDTH) -
        weights.reduce((sum, weight, token) => sum + weight * (TABLE[token * WIDTH + column] ?? NaN), 0) /
          mass,
    );
    return Math.hypot(...differences) / LONGEST;
  });
}
