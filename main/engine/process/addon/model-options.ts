export interface ModelOptions {
  gpuLayers: number;
  /** A regular expression for the names of tensors that stay in main memory, wherever their layer is. */
  cpuTensors?: string;
  /** Each GPU's share of the layers, in the order of `listGpus`. By default they go by free memory. */
  gpuShares?: number[];
  /** False reads the weights into memory. By default the file is mapped. */
  mapped?: boolean;
  /** Loads the file as this architecture, and not as the one that it names. The weights are read, not mapped. */
  architecture?: string;
  /** Loads the layers for multi-token prediction too, which are otherwise left in the file. */
  mtp?: boolean;
  onProgress?: (fraction: number) => void;
}
