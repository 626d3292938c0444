/** All the chance in one run. */
export interface Noise {
  /** Each in [0, 1). */
  uniforms(count: number): Float64Array;
  /** Each uniform over the vocabulary. */
  tokens(count: number, vocabularySize: number): Int32Array;
}

/** SplitMix32: a counter put through a hash, so that neighbouring seeds share nothing visible. */
export function seededNoise(seed: number): Noise {
  let counter = seed;
  const next = (): number => {
    counter = (counter + 0x9e3779b9) | 0;
    let bits = Math.imul(counter ^ (counter >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  };
  return {
    uniforms: (count) => Float64Array.from({ length: count }, next),
    tokens: (count, vocabularySize) => Int32Array.from({ length: count }, () => next() * vocabularySize),
  };
}
