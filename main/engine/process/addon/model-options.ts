export interface ModelOptions {
  gpuLayers: number;
  /** False reads the weights into memory. By default the file is mapped. */
  mapped?: boolean;
  /** Loads the file as this architecture, and not as the one that it names. The weights are read, not mapped. */
  architecture?: string;
  /** Loads the layers for multi-token prediction too, which are otherwise left in the file. */
  mtp?: boolean;
  onProgress?: (fraction: number) => void;
}
