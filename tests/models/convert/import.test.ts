import { existsSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { filesToImport } from '../../../main/models/convert/formats/files.ts';
import { importSafetensors } from '../../../main/models/convert/import.ts';
import { realModelSource } from '../../support/real-model.ts';
import { present } from './support/present.ts';
import { checkpoint, converted, scratch } from './support/scratch.ts';

// So that a test can put a full device where the partial file goes.
vi.mock('node:crypto', async (original) => ({ ...(await original()), randomUUID: () => 'unique' }));

/** A request whose destination already holds something. */
function requestFor(folder: string) {
  const destination = join(scratch(), 'model.gguf');
  writeFileSync(destination, 'older');
  return { folder, destination, quantization: 'Q8_0', name: 'tiny' } as const;
}

function expectUntouched({ destination }: { destination: string }) {
  expect(readdirSync(dirname(destination))).toEqual(['model.gguf']);
  expect(readFileSync(destination, 'utf8')).toBe('older');
}

describe('importSafetensors', () => {
  test('replaces the destination, with progress from nothing to everything', async () => {
    const request = requestFor(checkpoint('llama3'));
    const shares: number[] = [];
    await importSafetensors({ ...request, onProgress: (completed, total) => shares.push(completed / total) });
    expect(readFileSync(request.destination).equals(readFileSync(converted(request.folder, 'Q8_0')))).toBe(
      true,
    );
    expect(readdirSync(dirname(request.destination))).toEqual(['model.gguf']);
    expect(shares.length).toBeGreaterThan(10);
    expect(shares).toEqual([0, ...shares.slice(1, -1).sort((a, b) => a - b), 1]);
  });

  test('stops part of the way through the real model when cancelled, and leaves nothing', async () => {
    const request = requestFor(await realModelSource());
    const controller = new AbortController();
    const reason = new Error('cancelled');
    const onProgress = (completed: number, total: number) => {
      if (completed < total / 10 || completed > total / 2) return;
      expect(readdirSync(dirname(request.destination))).toHaveLength(2);
      controller.abort(reason);
    };
    await expect(importSafetensors({ ...request, signal: controller.signal, onProgress })).rejects.toBe(
      reason,
    );
    expectUntouched(request);
  });

  test('does nothing if already cancelled', async () => {
    const request = requestFor(checkpoint('llama3'));
    await expect(importSafetensors({ ...request, signal: AbortSignal.abort() })).rejects.toThrow('aborted');
    expectUntouched(request);
  });

  test('leaves nothing when the last tensor is bad', async () => {
    const request = requestFor(
      checkpoint('llama3', {}, (tensors) => present(tensors.get('lm_head.weight')).bytes.fill(0xff)),
    );
    await expect(importSafetensors(request)).rejects.toThrow(/^Cannot import tiny: lm_head.weight holds NaN/);
    expectUntouched(request);
  });

  test('says that the disk is full', async ({ skip }) => {
    skip(!existsSync('/dev/full'), 'this system has no /dev/full');
    const request = requestFor(checkpoint('llama3'));
    symlinkSync('/dev/full', `${request.destination}.unique.partial`);
    await expect(importSafetensors(request)).rejects.toThrow(
      `the disk that holds ${dirname(request.destination)} is full`,
    );
    expectUntouched(request);
  });
});

describe('filesToImport', () => {
  const descriptions = [
    'chat_template.jinja',
    'config.json',
    'generation_config.json',
    'tokenizer.json',
    'tokenizer_config.json',
  ];
  const shards = [
    'model-00001-of-00002.safetensors',
    'model-00002-of-00002.safetensors',
    'model.safetensors.index.json',
  ];
  const others = [
    'README.md',
    'consolidated.safetensors',
    'pytorch_model.bin',
    'onnx/config.json',
    'step-500/model.safetensors',
  ];

  test('takes the shards, and no other copy of the weights', () => {
    expect(filesToImport([...others, ...descriptions, ...shards])).toEqual([...descriptions, ...shards]);
  });

  test('takes the only file of weights, whatever it is called', () => {
    const names = ['mine.safetensors', '._mine.safetensors', 'adapter_model.safetensors'];
    expect(filesToImport([...descriptions, ...names])).toEqual([...descriptions, 'mine.safetensors']);

    const folder = checkpoint('qwen3');
    const expected = readFileSync(converted(folder));
    renameSync(join(folder, 'model.safetensors'), join(folder, 'mine.safetensors'));
    expect(readFileSync(converted(folder)).equals(expected)).toBe(true);
  });

  test('prefers a single file to shards', () => {
    expect(filesToImport([...descriptions, ...shards, 'model.safetensors'])).toEqual([
      ...descriptions,
      'model.safetensors',
    ]);
  });
});
