// The second addon, which holds llama.cpp's libmtmd. projector.ts is the way to use it.

export interface Size {
  width: number;
  height: number;
}

/** The size to which a picture is scaled before the encoder prepares it, and the cells that the encoder aims for. */
export interface View extends Size {
  budget: number;
}

/** A whole picture, or one of its tiles. */
export interface CellChunk {
  cells: number;
  /** How far it advances the position. With M-RoPE that is less than `cells`. */
  positions: number;
  /** Four numbers for each cell, which a `Run` takes. */
  coordinates: Int32Array<ArrayBuffer>;
}

export type PictureChunk = { tokens: Int32Array<ArrayBuffer> } | CellChunk;

/** The weights and the working memory together. */
export interface ProjectorMemory {
  cpuBytes: number;
  gpuBytes: number;
  bidirectional: boolean;
}

/** An opaque handle on what the first addon lends the second: llama.cpp's functions, and a model. */
export interface ProjectorHost {
  readonly brand: unique symbol;
}

export interface NativeProjector {
  readonly bidirectional: boolean;
  readonly gpu: string | null;
  layOut(view: View): PictureChunk[];
  /** One at a time. */
  encode(
    file: Uint8Array,
    view: View,
    onProgress?: (fraction: number) => void,
  ): Promise<Float32Array<ArrayBuffer>[]>;
  /** Makes the `encode` that is under way fail soon. */
  cancel(): void;
}

export interface ProjectorAddon {
  measure(host: ProjectorHost, path: string, gpu: boolean, budget: number): ProjectorMemory;
  Projector: new (host: ProjectorHost, path: string, gpu: boolean, threads: number) => NativeProjector;
}
