import type { Settings } from '../../contract/settings.ts';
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

export interface GpuBenchAddon extends Pick<LlamaAddon, 'loadModel'> {
  PeerLoop: new (model: NativeModel, options: ContextOptions) => PeerLoop;
}

const SOURCES = [
  'native/models/{relabel,ggml/*}.cpp',
  'native/llama/cpu/*.cpp',
  'native/kernels/**/*.cpp',
  'native/binding/model_binding.cpp',
  'bench/gpu/*.cpp',
];

export async function loadGpuBenchAddon(): Promise<GpuBenchAddon> {
  return (await loadPeerAddon('gpu-bench', SOURCES, { useGpu: true })) as GpuBenchAddon;
}
