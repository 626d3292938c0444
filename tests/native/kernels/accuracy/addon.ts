import type { CpuKernelsAddon } from '../../../../main/engine/process/addon/cpu-kernels.ts';
import type { LlamaAddon, NativeModel } from '../../../../main/engine/process/addon/llama.ts';
import { loadPeerAddon } from '../../../sampler/support/peer.ts';

export interface Passes {
  /** The tokens in each pass. */
  step: number;
  threads: number;
  /** Attends in 32-bit floats throughout, which flash attention does not. */
  precise: boolean;
}

/** A second copy of the native code, with its own choice of kernels, from which logits may reach JavaScript. */
export interface AccuracyAddon extends CpuKernelsAddon, Pick<LlamaAddon, 'loadModel'> {
  /** Calls the installed llama.cpp's quantiser, with a `llama_ftype`. */
  quantize(source: string, destination: string, fileType: number): void;
  /** A row for each token, end to end. */
  logitsOf(model: NativeModel, tokens: Int32Array, passes: Passes): Float32Array;
}

const SOURCES = [
  'native/!(projector)/**/!(addon|projector_addon).cpp',
  'tests/native/kernels/accuracy/addon.cpp',
];

let loading: Promise<unknown> | undefined;

export function loadAccuracyAddon() {
  loading ??= loadPeerAddon('accuracy', SOURCES);
  return loading as Promise<AccuracyAddon>;
}
