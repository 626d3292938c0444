import type { GgufFileInfo } from 'node-llama-cpp';
import { tensorBytes } from '../../../gguf/tensor-types.ts';

/** The routed experts. A shared expert serves every token, and stays with its layer. */
const EXPERTS = String.raw`\.ffn_(up|down|gate|gate_up)_(ch)?exps`;
const EXPERT_TENSOR = new RegExp(EXPERTS);

/** What of a model lies on the GPU. */
export interface Offload {
  /** llama.cpp counts from the end, and the output is the last layer. */
  gpuLayers: number;
  /** Of the layers that have experts, the first this many keep theirs in main memory. */
  cpuExperts?: number;
  /** The most room for copies of those experts on the GPU. */
  expertCacheBytes?: number;
}

interface Layer {
  index: number;
  /** Bytes of experts, and of all other weights. */
  experts: number;
  dense: number;
}

export function isExpert(tensorName: string): boolean {
  return EXPERT_TENSOR.test(tensorName);
}

export function elementsOf(dimensions: readonly (number | bigint)[]): number {
  return dimensions.reduce<number>((count, length) => count * Number(length), 1);
}

/** A model's weights, layer by layer. They are read from the header, since a dry run moves only whole layers. */
export class Layers {
  readonly #all: Layer[];
  readonly #mixtures: Layer[];
  /** Of a layer's experts, the share that one token uses, and one more for llama.cpp's spare slot. */
  readonly #tokenShare: number;
  readonly #largestExpertTensor: number = 0;

  constructor({ fullTensorInfo: tensors = [], architectureMetadata }: GgufFileInfo, totalLayers: number) {
    const shape = architectureMetadata as Partial<
      Record<'block_count' | 'nextn_predict_layers' | 'expert_count' | 'expert_used_count', number>
    >;
    // A multi-token prediction head is a drafter, which is sized and placed as one.
    const blocks = (shape.block_count ?? totalLayers) - (shape.nextn_predict_layers ?? 0);
    const output = tensors.some(({ name }) => name === 'output.weight') ? 'output' : 'token_embd';
    this.#all = Array.from({ length: totalLayers }, (_, index) => ({ index, experts: 0, dense: 0 }));
    for (const { name, ggmlType, dimensions } of tensors) {
      const block = Number(/^blk\.(\d+)\./.exec(name)?.[1]);
      const layer = name === `${output}.weight` ? this.#all.at(-1) : block < blocks && this.#all[block];
      if (!layer) continue;
      const bytes = tensorBytes(ggmlType, elementsOf(dimensions)) ?? 0;
      layer[isExpert(name) ? 'experts' : 'dense'] += bytes;
      if (isExpert(name)) this.#largestExpertTensor = Math.max(this.#largestExpertTensor, bytes);
    }
    this.#mixtures = this.#all.filter(({ experts }) => experts > 0);
    this.#tokenShare = Math.min(1, ((Number(shape.expert_used_count) || 0) + 1) / (shape.expert_count ?? 1));
  }

  /** How many layers have experts. */
  get mixtures(): number {
    return this.#mixtures.length;
  }

  get expertBytes(): number {
    return expertBytesOf(this.#mixtures);
  }

  /** The GPU's layers, without the experts that they leave in main memory. */
  onGpu(offload: Offload): Layer[] {
    const moved = this.#moved(offload);
    const layers = this.#all.slice(this.#all.length - offload.gpuLayers);
    return layers.map((layer) => (moved.includes(layer) ? { ...layer, experts: 0 } : layer));
  }

  /** The experts that lie in main memory although their layer is on the GPU. */
  movedBytes(offload: Offload): number {
    return expertBytesOf(this.#moved(offload));
  }

  /** All the layers' weights that lie in main memory. */
  cpuBytes(offload: Offload): number {
    return bytesOf(this.#all) - bytesOf(this.onGpu(offload));
  }

  /** For a large batch, the moved experts are copied to the GPU, one tensor at a time. */
  uploadBytes(offload: Offload): number {
    return this.#moved(offload).length > 0 ? this.#largestExpertTensor : 0;
  }

  /** A cache has no use for more room than the experts take. */
  cacheBytes(offload: Offload): number {
    return Math.min(offload.expertCacheBytes ?? 0, this.movedBytes(offload));
  }

  /** In a smaller cache, a token would push out its own experts, and nothing would ever be found there. */
  leastCacheBytes(offload: Offload): number {
    return this.movedBytes(offload) * this.#tokenShare;
  }

  /** A regular expression for the names of the moved experts' tensors. */
  movedTensors(offload: Offload): string | undefined {
    const indices = this.#moved(offload).map(({ index }) => index);
    return indices.length > 0 ? String.raw`^blk\.(${indices.join('|')})${EXPERTS}` : undefined;
  }

  #moved({ gpuLayers, cpuExperts = 0 }: Offload): Layer[] {
    return this.#mixtures.slice(0, cpuExperts).filter(({ index }) => index >= this.#all.length - gpuLayers);
  }
}

function bytesOf(layers: Layer[]): number {
  return layers.reduce((bytes, { dense, experts }) => bytes + dense + experts, 0);
}

export function expertBytesOf(layers: Layer[]): number {
  return layers.reduce((bytes, { experts }) => bytes + experts, 0);
}
