import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GGUFValueType } from '@huggingface/gguf';
import { onTestFinished } from 'vitest';
import { GOLDEN_MODEL } from '../../../support/diffusion-gemma.ts';
import { BLOCKS, type RawGguf, type RawTensor, readRawGguf, writeRawGguf } from './raw-gguf.ts';

export type Edit = (file: RawGguf) => void;

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'gesso-gemma-'));
  onTestFinished(() => {
    rmSync(folder, { recursive: true });
  });
  return folder;
}

async function edited(edits: Edit[]) {
  const file = await readRawGguf(GOLDEN_MODEL);
  for (const edit of edits) edit(file);
  return file;
}

/** The path of a changed copy of the golden model, which lasts for one test. */
export async function variant(...edits: Edit[]) {
  const path = join(scratchFolder(), 'variant.gguf');
  writeRawGguf(path, await edited(edits));
  return path;
}

/** The same in two files, which hold alternate tensors. Returns the first. */
export async function variantInTwoParts(...edits: Edit[]) {
  const { metadata, tensors } = await edited(edits);
  const folder = scratchFolder();
  const pathOf = (part: number) => join(folder, `variant-0000${part + 1}-of-00002.gguf`);
  const split = { 'split.count': { type: GGUFValueType.UINT16, value: 2 } };
  for (const part of [0, 1]) {
    const own = new Map([...tensors].filter((_, index) => index % 2 === part));
    writeRawGguf(pathOf(part), { metadata: { ...(part === 0 && metadata), ...split }, tensors: own });
  }
  return pathOf(0);
}

export function tensorIn({ tensors }: RawGguf, name: string) {
  const tensor = tensors.get(name);
  if (!tensor) throw new Error(`The golden model has no ${name}.`);
  return tensor;
}

const bytesOf = (tensor: RawTensor) => Buffer.concat([...tensor.pieces]);

/** The very weights that transformers ran, as 32-bit floats. */
export const unquantised: Edit = ({ tensors }) => {
  const block = BLOCKS.Q8_0;
  for (const [name, tensor] of tensors) {
    if (tensor.type !== 'Q8_0') continue;
    const view = new DataView(Uint8Array.from(bytesOf(tensor)).buffer);
    const values = new Float32Array((view.byteLength / block.bytes) * block.values).map((_, index) => {
      const start = Math.floor(index / block.values) * block.bytes;
      return view.getFloat16(start, true) * view.getInt8(start + 2 + (index % block.values));
    });
    tensors.set(name, { ...tensor, type: 'F32', pieces: [new Uint8Array(values.buffer)] });
  }
};

export const splitGateAndUp: Edit = ({ tensors }) => {
  for (const [name, tensor] of [...tensors].filter(([each]) => each.includes('gate_up'))) {
    const [width = 0, rows = 0, experts = 0] = tensor.shape;
    const bytes = bytesOf(tensor);
    const size = bytes.length / experts / 2;
    tensors.delete(name);
    for (const [half, kind] of ['gate', 'up'].entries()) {
      const starts = Array.from({ length: experts }, (_, expert) => (2 * expert + half) * size);
      const pieces = starts.map((start) => bytes.subarray(start, start + size));
      tensors.set(name.replace('gate_up', kind), { ...tensor, shape: [width, rows / 2, experts], pieces });
    }
  }
};

/** The encoder uses the decoder's scalars, as it would if only one set were loaded. */
export const oneSetOfScalars: Edit = (file) => {
  for (const name of file.tensors.keys()) {
    if (name.includes('enc_')) file.tensors.set(name, tensorIn(file, name.replace('enc_', '')));
  }
};

export function withKey(name: string, value: RawGguf['metadata'][string]): Edit {
  return ({ metadata }) => {
    metadata[name] = value;
  };
}
