import { join, resolve } from 'node:path';
import { defaultThreads, openLibrary, type Library } from '../main/engine/process/load/library.ts';
import { say } from '../scripts/support/script.ts';
import { onSmallCard, onWholeCard } from './gpu/canvas.ts';
import { decodeRows } from './gpu/decode.ts';
import { Placements } from './gpu/experts.ts';
import { writeDecodeModel } from './gpu/model.ts';
import { loadGpuBenchAddon } from './gpu/native.ts';
import { Q4_K_M, shapedModel } from './serve/shaped-model.ts';
import { QWEN_35, qwen35 } from './serve/shapes.ts';
import { holdCardTo } from './support/card.ts';
import { buildLlamaServer } from './support/llama-server.ts';
import { scratchFolder, type Row, type Suite, type SuiteOptions } from './support/suite.ts';

const FULL = { vocabularies: [32_000, 65_536, 151_936, 262_144], batches: [1, 4, 8], rounds: 16 };
const QUICK = { vocabularies: [151_936], batches: [1, 8], rounds: 8 };
const GIB = 2 ** 30;

type Part = (library: Library, options: SuiteOptions, scratch: string) => Promise<Row[]>;

const sampling: Part = async ({ llama }, { quick, rounds }, scratch) => {
  const bench = await loadGpuBenchAddon();
  const { vocabularies, ...usual } = quick ? QUICK : FULL;
  const plan = { ...usual, rounds: rounds ?? usual.rounds };
  const threads = defaultThreads(llama);
  const rows: Row[] = [];

  for (const size of vocabularies) {
    say(`Decoding with ${size} tokens`);
    const path = join(scratch, `${size}.gguf`);
    writeDecodeModel(path, size);
    rows.push(...(await decodeRows(bench, path, { ...plan, threads })));
  }
  return rows;
};

/** A part that places Qwen3.5-35B-A3B's shape on a card with `room` bytes. */
function placing(room: number, compare: (placements: Placements) => Promise<Row[]>): Part {
  return async (library, { quick, rounds = quick ? 2 : 5, peer }, home) => {
    if (library.backend !== 'cuda' || library.gpus.length > 1)
      throw new Error('The parts on experts need one NVIDIA card, on CUDA.');
    const path = shapedModel('random-35b-a3b-q4_k_m', qwen35(QWEN_35['35B-A3B']), Q4_K_M);
    const options = { contextLength: 32_768, threads: defaultThreads(library.llama), parallel: 4 };
    const race = {
      model: { path, options, onGpu: true },
      peer: peer === undefined ? await buildLlamaServer(library.folder) : resolve(peer),
      promptTokens: 4096,
      replyTokens: 128,
    };
    await using card = await holdCardTo(room);
    return await compare(await Placements.on(card, { ...race, library, home, rounds }));
  };
}

const ALL: Record<string, Part> = {
  sampling,
  diffusion: onWholeCard,
  'diffusion-12gb': onSmallCard,
  experts: placing(8 * GIB, (placements) => placements.besidePeer()),
  'expert-cache': placing(16 * GIB, (placements) => placements.besideNoCache()),
};

export const PARTS = Object.keys(ALL);
export const FLAGS = ['rounds', 'peer'];

export const suite: Suite = async (options) => {
  const library = await openLibrary({ useGpu: true });
  const [gpu] = library.gpus;
  if (!gpu) throw new Error('This benchmark needs a GPU, and llama.cpp finds none. `gesso doctor` says why.');
  using scratch = scratchFolder();
  const rows: Row[] = [];
  for (const [name, part] of Object.entries(ALL)) {
    if (options.parts?.includes(name) ?? true) rows.push(...(await part(library, options, scratch.path)));
  }
  return rows.map((row) => ({ ...row, dispatch: `${row.dispatch} on ${gpu.name}` }));
};
