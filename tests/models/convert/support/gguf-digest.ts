import { createHash, type Hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { GGMLQuantizationType, gguf, GGUFValueType } from '@huggingface/gguf';

export function readGguf(path: string) {
  return gguf(path, { allowLocalFile: true, typedMetadata: true });
}

/** A GGUF file in few enough words to commit: long values are hashed, and so is each kind of tensor over all blocks. */
export async function digestGguf(path: string) {
  const { typedMetadata, tensorInfos, tensorDataOffset } = await readGguf(path);
  const data = (await readFile(path)).subarray(Number(tensorDataOffset));

  const metadata: Record<string, string> = {};
  for (const [key, { type, value }] of Object.entries(typedMetadata)) {
    if (!key.includes('.')) continue;
    const text = JSON.stringify(value);
    metadata[key] =
      `${GGUFValueType[type]} ${text.length > 40 ? short(createHash('sha256').update(text)) : text}`;
  }

  const hashes = new Map<string, Hash>();
  let ropeDivisors: number[] = [];
  for (const { name, shape, dtype, offset } of tensorInfos.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const type = GGMLQuantizationType[dtype];
    const count = Number(shape.reduce((product, length) => product * length));
    const bytes = data
      .subarray(Number(offset))
      .subarray(0, count * ({ F32: 4, F16: 2, Q8_0: 34 / 32 }[type] ?? NaN));
    // These are computed, not copied, so their last bit depends on the maths library.
    if (name === 'rope_freqs.weight') {
      ropeDivisors = Array.from({ length: count }, (_, index) =>
        Number(bytes.readFloatLE(4 * index).toPrecision(5)),
      );
      continue;
    }
    const kind = name.replace(/blk\.\d+\./, '');
    hashes.set(
      kind,
      (hashes.get(kind) ?? createHash('sha256')).update(`${name} ${type} ${shape.join()}`).update(bytes),
    );
  }
  return {
    metadata,
    ropeDivisors,
    tensors: Object.fromEntries([...hashes].map(([kind, hash]) => [kind, short(hash)])),
  };
}

function short(hash: Hash) {
  return hash.digest('hex').slice(0, 16);
}
