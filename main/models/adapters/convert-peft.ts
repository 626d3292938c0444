import { checkFit, EMBEDDINGS, type Base, type Pair } from '../../gguf/adapter.ts';
import { messageOf } from '../../support/errors.ts';
import { decode } from '../convert/formats/encodings.ts';
import { typed, writeGguf, type Tensor } from '../convert/formats/gguf-writer.ts';
import { readPieces, type StoredTensor } from '../convert/formats/safetensors.ts';
import { readPeftFolder, type Delta } from './peft-folder.ts';
import { targetOf, type Order } from './targets.ts';

export interface PeftConversion {
  folder: string;
  base: Base;
  destination: string;
}

/** A matrix of the GGUF, and where each of its values comes from. */
interface Matrix {
  source: StoredTensor;
  shape: [rows: number, columns: number];
  indexOf: (row: number, column: number) => number;
  factor: number;
}

interface PlannedPair {
  module: string;
  weight: string;
  a: Matrix;
  b: Matrix;
}

const AS_STORED: Order = (place) => place;

/** Throws whatever is wrong with a PEFT folder that shows without its base. */
export function checkPeftFolder(folder: string): void {
  blamingFolder(folder, () => readPeftFolder(folder));
}

function blamingFolder<Result>(folder: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw new Error(`${folder} cannot be used as an adapter: ${messageOf(error)}`, { cause: error });
  }
}

/**
 * Writes a PEFT adapter as a GGUF for `base`, in 32-bit floats. It blocks its thread from start to end.
 * PEFT may scale each module differently, so the scaling goes into B, and the file has no alpha.
 */
export function convertPeft({ folder, base, destination }: PeftConversion): void {
  const { architecture } = base;
  const plan = blamingFolder(folder, () => planPairs(readPeftFolder(folder), base));
  checkFit({ path: folder, architecture, pairs: plan.map(shapesOf) }, base);
  const metadata = {
    'general.architecture': typed.string(architecture),
    'general.type': typed.string('adapter'),
    'adapter.type': typed.string('lora'),
  };
  const tensors = plan.flatMap(({ module, weight, a, b }) =>
    Object.entries({ a, b }).map(([half, matrix]): Tensor => ({
      name: `${weight}.lora_${half}`,
      shape: matrix.shape,
      type: 'F32',
      pieces: bytesOf(module, matrix),
    })),
  );
  blamingFolder(folder, () => {
    writeGguf(destination, metadata, tensors);
  });
}

function planPairs(deltas: Delta[], base: Base): PlannedPair[] {
  const plan = deltas.flatMap(({ module, a, b, scaling }): PlannedPair[] => {
    const target = targetOf(module, base);
    if (!target) return [];
    if (a.shape.length !== 2 || b.shape.length !== 2)
      throw new Error(`it changes ${module}, which is no linear layer.`);
    const { weight, rows = AS_STORED, columns = AS_STORED } = target;
    const [rank = 0, inputs = 0] = a.shape;
    const [outputs = 0, rankOfB = 0] = b.shape;
    // llama.cpp looks up an embedding's A by token, so it wants that one transposed.
    const layoutOfA: Pick<Matrix, 'shape' | 'indexOf'> =
      weight === EMBEDDINGS
        ? { shape: [inputs, rank], indexOf: (row, column) => column * inputs + row }
        : { shape: [rank, inputs], indexOf: (row, column) => row * inputs + columns(column, inputs) };
    const indexOf: Matrix['indexOf'] = (row, column) => rows(row, outputs) * rankOfB + column;
    return [
      {
        module,
        weight,
        a: { source: a, ...layoutOfA, factor: 1 },
        b: { source: b, shape: [outputs, rankOfB], indexOf, factor: scaling },
      },
    ];
  });
  if (plan.length === 0) throw new Error('it changes nothing in the part of the model that writes text.');
  return plan;
}

function shapesOf({ weight, a, b }: PlannedPair): Pair {
  return { weight, a: a.shape.toReversed(), b: b.shape.toReversed() };
}

/** Reads the matrix only when its turn comes, so that one is in memory at a time. */
function* bytesOf(module: string, { source, shape, indexOf, factor }: Matrix): Generator<Uint8Array> {
  const [rows, columns] = shape;
  const stored = new Float32Array(rows * columns);
  for (const bytes of readPieces(source, source.byteLength)) decode(source.type, bytes, stored);
  const values = new Float32Array(stored.length);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++)
      values[row * columns + column] = (stored[indexOf(row, column)] ?? NaN) * factor;
  }
  if (!values.every(Number.isFinite))
    throw new Error(`${module} holds NaN or infinity. Use an earlier checkpoint, or download it again.`);
  yield new Uint8Array(values.buffer);
}
