import type { SourceType } from './safetensors.ts';

export type Quantization = 'F16' | 'Q8_0';
export type TargetType = Quantization | 'F32';

/** A Q8_0 block is an F16 scale, then this many signed bytes. */
export const Q8_0_BLOCK = 32;
const Q8_0_BLOCK_BYTES = 2 + Q8_0_BLOCK;

const MAGNITUDE_BITS = 0x7fff_ffff;
const F16_EXPONENT_BITS = 0x7c00;

export function encodedBytes(type: TargetType, values: number): number {
  return { F32: values * 4, F16: values * 2, Q8_0: (values / Q8_0_BLOCK) * Q8_0_BLOCK_BYTES }[type];
}

/** Widens stored values into `values`, which has room for exactly that many. No bit is lost. */
export function decode(type: SourceType, bytes: Uint8Array, values: Float32Array): void {
  const { buffer, byteOffset } = bytes;
  if (type === 'F32') values.set(new Float32Array(buffer, byteOffset, values.length));
  else if (type === 'F16') values.set(new Float16Array(buffer, byteOffset, values.length));
  else widenBf16(new Uint16Array(buffer, byteOffset, values.length), values);
}

/** Fills `bytes` with the encoded values. False if one is not finite, or too large for the type. */
export function encode(type: TargetType, values: Float32Array, bytes: Uint8Array): boolean {
  if (type === 'Q8_0') return encodeQ8(values, bytes);
  if (type === 'F16') return encodeF16(values, bytes);
  new Float32Array(bytes.buffer, bytes.byteOffset, values.length).set(values);
  return values.every(Number.isFinite);
}

/** BF16 is the upper half of an F32. Two bulk copies put it there several times faster than a loop of shifts. */
function widenBf16(halves: Uint16Array, values: Float32Array): void {
  bitsOf(values).set(halves);
  new Uint16Array(values.buffer, values.byteOffset, 2 * values.length).copyWithin(1, 0).fill(0, 0, 1);
}

function encodeF16(values: Float32Array, bytes: Uint8Array): boolean {
  new Float16Array(bytes.buffer, bytes.byteOffset, values.length).set(values);
  const halves = new Uint16Array(bytes.buffer, bytes.byteOffset, values.length);
  for (let index = halves.length - 1; index >= 0; index--) {
    if (!isFiniteF16(halves[index] ?? 0)) return false;
  }
  return true;
}

/** Every step rounds to single precision, and halves round away from zero: the bytes are then ggml's own. */
function encodeQ8(values: Float32Array, bytes: Uint8Array): boolean {
  const bits = bitsOf(values);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const largest = new Float32Array(1);
  const largestBits = bitsOf(largest);
  for (let start = 0, at = 0; start < values.length; start += Q8_0_BLOCK, at += Q8_0_BLOCK_BYTES) {
    // Magnitudes sort as their bits do, with NaN above all.
    let peak = 0;
    for (let index = start; index < start + Q8_0_BLOCK; index++) {
      peak = larger(peak, (bits[index] ?? 0) & MAGNITUDE_BITS);
    }
    largestBits[0] = peak;
    const scale = Math.fround((largest[0] ?? 0) / 127);
    view.setFloat16(at, scale, true);
    if (!isFiniteF16(view.getUint16(at, true))) return false;

    const inverse = scale === 0 ? 0 : Math.fround(1 / scale);
    for (let index = 0; index < Q8_0_BLOCK; index++) {
      const scaled = Math.fround((values[start + index] ?? 0) * inverse);
      // Rounds without a branch on the sign, which no processor could predict.
      bytes[at + 2 + index] = ((scaled * 2) | 0) - (scaled | 0);
    }
  }
  return true;
}

/** Math.max for two numbers below 2^31, without its branch. */
function larger(a: number, b: number): number {
  const difference = (a - b) | 0;
  return (a - (difference & (difference >> 31))) | 0;
}

function isFiniteF16(bits: number): boolean {
  return (bits & F16_EXPONENT_BITS) !== F16_EXPONENT_BITS;
}

function bitsOf(values: Float32Array): Int32Array {
  return new Int32Array(values.buffer, values.byteOffset, values.length);
}
