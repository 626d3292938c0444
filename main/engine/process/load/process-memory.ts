import { freemem } from 'node:os';
import type { GgufFileInfo } from 'node-llama-cpp';
import type { Memory, Placement } from '../../../../contract/engine.ts';
import type { LoadOptions } from '../../../../contract/load-options.ts';
import { thisMachine } from '../../../support/machine.ts';

// Fitted to `bench memory`, on Linux. A change to the engine's heap flags or its threads moves them.
const BASE_BYTES = 200e6;
const BYTES_PER_TOKEN = 900;
const BYTES_PER_MERGE = 480;

/** CUDA's own context and libraries, as on an H200. A smaller card takes less. */
const CUDA: Memory = { ram: 310e6, vram: 730e6 };
const CUDA_WITHOUT_FLASH_ATTENTION: Memory = { ram: 500e6, vram: 800e6 };

type Lists = Partial<Record<'tokens' | 'merges', readonly string[]>>;

export function vocabularyOf({ metadata }: GgufFileInfo): { tokens: number; merges: number } {
  const lists = (metadata as { tokenizer?: { ggml?: Lists } }).tokenizer?.ggml;
  return { tokens: lists?.tokens?.length ?? 0, merges: lists?.merges?.length ?? 0 };
}

/** What an engine process holds beside llama.cpp's buffers: Node, the libraries, and its copies of the vocabulary. */
export function processBytes(file: GgufFileInfo): number {
  const { tokens, merges } = vocabularyOf(file);
  return BASE_BYTES + tokens * BYTES_PER_TOKEN + merges * BYTES_PER_MERGE;
}

/**
 * What this process may hold in a form that the system cannot drop: what is free, up to a `share` of all memory.
 * macOS counts its cache of files as used, so there the free memory says nothing.
 */
export function privateRoom(share: number): number {
  const available = process.platform === 'darwin' ? Infinity : freemem() + process.memoryUsage.rss();
  return Math.min(available, thisMachine().memoryBytes * share);
}

/** What a back end takes for itself once a layer is on the GPU. */
export function backendMemory(backend: Placement['backend'], { flashAttention }: LoadOptions = {}): Memory {
  if (backend !== 'cuda') return { ram: 0, vram: 0 };
  return flashAttention === false ? CUDA_WITHOUT_FLASH_ATTENTION : CUDA;
}
