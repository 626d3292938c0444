import { join } from 'node:path';
import { defaultThreads, openLibrary } from '../main/engine/process/load/library.ts';
import { say } from '../scripts/support/script.ts';
import { writeFullSize } from '../tests/native/diffusion-gemma/support/full-size.ts';
import { canvasRows } from './gpu/canvas.ts';
import { decodeRows } from './gpu/decode.ts';
import { writeDecodeModel } from './gpu/model.ts';
import { loadGpuBenchAddon } from './gpu/native.ts';
import { scratchFolder, type Row, type Suite } from './support/suite.ts';

const FULL = { vocabularies: [32_000, 65_536, 151_936, 262_144], batches: [1, 4, 8], rounds: 16, blocks: 30 };
const QUICK = { vocabularies: [151_936], batches: [1, 8], rounds: 8, blocks: 2 };

export const suite: Suite = async ({ quick }) => {
  const { llama, backend, gpus } = await openLibrary({ useGpu: true });
  const [gpu] = gpus;
  if (!gpu) throw new Error('This benchmark needs a GPU, and llama.cpp finds none. `gesso doctor` says why.');
  const bench = await loadGpuBenchAddon();
  const { vocabularies, blocks, ...plan } = quick ? QUICK : FULL;
  const threads = defaultThreads(llama);
  using scratch = scratchFolder();
  const rows: Row[] = [];

  for (const size of vocabularies) {
    say(`Decoding with ${size} tokens`);
    const path = join(scratch.path, `${size}.gguf`);
    writeDecodeModel(path, size);
    rows.push(...(await decodeRows(bench, path, { ...plan, threads })));
  }
  say('Denoising');
  const path = join(scratch.path, 'diffusion-gemma.gguf');
  await writeFullSize(path, blocks);
  rows.push(...canvasRows(bench, path, threads, backend === 'cuda' ? bench.cudaBandwidth() : null));

  return rows.map((row) => ({ ...row, dispatch: `${row.dispatch} on ${gpu.name}` }));
};
