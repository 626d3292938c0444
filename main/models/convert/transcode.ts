import { decode, encode, encodedBytes } from './formats/encodings.ts';
import type { PlannedTensor } from './plan.ts';
import { BYTES_PER_VALUE, readPieces } from './formats/safetensors.ts';

/** Small enough for a piece to stay in the processor's cache through every stage. */
const PIECE_VALUES = 2 ** 17;

/** Yields a tensor in its new encoding, a few rows at a time. Each piece is overwritten by the next. */
export function* transcode(tensor: PlannedTensor, onRead: (bytes: number) => void): Generator<Uint8Array> {
  const { stored, type, headRows } = tensor;
  const valueBytes = BYTES_PER_VALUE[stored.type];
  const columns = stored.shape[1] ?? 1;
  const indivisible = columns * (headRows ?? 1);
  const pieceValues = Math.ceil(PIECE_VALUES / indivisible) * indivisible;
  const decoded = new Float32Array(pieceValues);
  const encoded = new Uint8Array(encodedBytes(type, pieceValues));

  for (const piece of readPieces(stored, pieceValues * valueBytes)) {
    const values = decoded.subarray(0, piece.length / valueBytes);
    const bytes = encoded.subarray(0, encodedBytes(type, values.length));
    decode(stored.type, headRows ? interleave(piece, columns * valueBytes, headRows) : piece, values);
    if (!encode(type, values, bytes)) throw unencodable(tensor, values);
    yield bytes;
    onRead(piece.length);
  }
}

/** Reorders the rows of each head from a0 a1 ... b0 b1 ... to a0 b0 a1 b1 ... */
function interleave(heads: Uint8Array, rowBytes: number, headRows: number): Uint8Array {
  const result = new Uint8Array(heads.length);
  for (let row = 0; row * rowBytes < heads.length; row++) {
    const place = row % headRows;
    const from = row - place + (place >> 1) + (place % 2) * (headRows / 2);
    result.set(heads.subarray(from * rowBytes, (from + 1) * rowBytes), row * rowBytes);
  }
  return result;
}

function unencodable({ source, type }: PlannedTensor, values: Float32Array): Error {
  if (!values.every(Number.isFinite)) {
    return new Error(`${source} holds NaN or infinity, so the weights are damaged. Download them again.`);
  }
  const cure = type === 'F16' ? 'Import it as Q8_0.' : 'Check that the weights are sound.';
  return new Error(`${source} holds a value too large for ${type}. ${cure}`);
}
