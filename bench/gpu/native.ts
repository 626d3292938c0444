import type { Settings } from '../../contract/settings.ts';
import type {
  DiffusionGemmaAddon,
  NativeDiffusionGemma,
} from '../../main/engine/process/addon/diffusion-gemma.ts';
import type { ContextOptions, NativeModel, LlamaAddon } from '../../main/engine/process/addon/llama.ts';
import { loadPeerAddon } from '../../tests/sampler/support/peer.ts';

/** llama.cpp's own decode loop and samplers. */
export interface PeerLoop {
  /** With `inGraph` the chain runs on the back end as far as it can, and the host finishes it. */
  start(prompt: Int32Array, settings: Settings, replies: number, inGraph: boolean): void;
  /** One token for each reply. Returns the milliseconds that the host spent on sampling. */
  step(): number;
  close(): void;
}

export interface GpuBenchAddon extends DiffusionGemmaAddon, Pick<LlamaAddon, 'loadModel'> {
  PeerLoop: new (model: NativeModel, options: ContextOptions) => PeerLoop;
  /** For each layer of the one graph that `pass` builds and runs, how many experts some position chose. */
  expertsUsed(pass: () => void): Int32Array;
  logitsAreFinite(model: NativeDiffusionGemma): boolean;
  /** Bytes a millisecond. */
  cudaBandwidth(): number;
}

const SOURCES = [
  'native/models/**/*.cpp',
  'native/llama/cpu/*.cpp',
  'native/kernels/**/*.cpp',
  'native/binding/{model,diffusion_gemma}_binding.cpp',
  'bench/gpu/*.cpp',
];

export async function loadGpuBenchAddon(): Promise<GpuBenchAddon> {
  return (await loadPeerAddon('gpu-bench', SOURCES, { useGpu: true })) as GpuBenchAddon;
}
