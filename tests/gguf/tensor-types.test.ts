import { getLlama } from 'node-llama-cpp';
import { expect, test } from 'vitest';
import { tensorBytes } from '../../main/gguf/tensor-types.ts';

interface Bindings {
  getBlockSizeForGgmlType(type: number): number | undefined;
  getTypeSizeForGgmlType(type: number): number | undefined;
}

test('the table of tensor types is that of the llama.cpp that we ship', async () => {
  const llama = await getLlama({ build: 'never' });
  const ggml = (llama as unknown as { _bindings: Bindings })._bindings;
  const elements = 256;
  for (let type = 0; type < 100; type++) {
    const bytes = ggml.getTypeSizeForGgmlType(type);
    const expected = bytes ? (elements / Number(ggml.getBlockSizeForGgmlType(type))) * bytes : null;
    expect(tensorBytes(type, elements), `type ${type}`).toBe(expected);
  }
  await llama.dispose();
});
