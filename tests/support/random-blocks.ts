import { createCipheriv, createHash } from 'node:crypto';
import { BLOCKS, storedBytes, type RawTensor } from '../native/diffusion-gemma/support/raw-gguf.ts';
import { POOL_BLOCKS, roundPool } from './block-pool.ts';

interface Scaling {
  /** The spread of a block's values at a scale of 1. */
  spread: number;
  scaleAt?: number;
  /** The mean code of a type whose blocks have a second scale, for their minimums. */
  middle?: number;
}

const QUANTISED = {
  Q4_0: { spread: 4.6 },
  Q5_0: { spread: 9.2 },
  Q8_0: { spread: 74 },
  MXFP4: { spread: 2.9 },
  IQ4_XS: { spread: 1280 },
  Q4_K: { spread: 250, middle: 7.5 },
  Q5_K: { spread: 530, middle: 15.5 },
  Q6_K: { spread: 1370, scaleAt: 208 },
} satisfies Record<string, Scaling>;
export type Quantised = keyof typeof QUANTISED;

const MXFP4_EXPONENT_BIAS = 127;

export function seededBytes(seed: string, count: number) {
  const key = createHash('sha256').update(seed).digest();
  return createCipheriv('aes-256-ctr', key, Buffer.alloc(16)).update(Buffer.alloc(count));
}

/** Any bytes are valid blocks once their scales are sane. A scale's sign is random too, so the mean is 0. */
function randomBlocks(type: Quantised, width: number) {
  const { spread, scaleAt = 0, middle }: Scaling = QUANTISED[type];
  const size = 1 / (spread * Math.sqrt(width));
  const bytes = seededBytes(type, POOL_BLOCKS * BLOCKS[type].bytes);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  for (let at = scaleAt; at < bytes.length; at += BLOCKS[type].bytes) {
    const scale = view.getInt8(at) < 0 ? -size : size;
    if (type === 'MXFP4') view.setUint8(at, MXFP4_EXPONENT_BIAS + Math.round(Math.log2(size)));
    else view.setFloat16(at, scale, true);
    if (middle) view.setFloat16(at + 2, middle * scale, true);
  }
  return bytes;
}

const pools = new Map<string, Buffer>();

/**
 * Quantised weights of which any `width` have a length of about 1. They go round one pool of blocks, from a place
 * that `name` decides, so writing is as quick as the disk. `shape` is innermost first.
 */
export function randomTensor(name: string, type: Quantised, shape: number[], width: number): RawTensor {
  function* pieces() {
    const key = `${type} ${width}`;
    const pool = pools.get(key) ?? randomBlocks(type, width);
    pools.set(key, pool);
    yield* roundPool(pool, seededBytes(name, 4).readUInt32LE() % POOL_BLOCKS, storedBytes({ type, shape }));
  }
  return { type, shape, pieces: pieces() };
}
