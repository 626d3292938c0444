// A projector turns a picture into rows that its model reads in place of tokens.
import { loadAddon, loadProjectorAddon } from './addon.ts';
import type { NativeProjector, PictureChunk, ProjectorMemory, Size, View } from './projector-addon.ts';

export interface ProjectorOptions {
  /** The path from which this process has loaded the model, on any thread. */
  model: string;
  gpu: boolean;
  threads: number;
}

export interface EncodeOptions {
  signal?: AbortSignal;
  /** With a fraction from 0 to 1. */
  onProgress?: (fraction: number) => void;
}

/** A thinner picture is stretched, since some encoders would round its short side to nothing. */
const MOST_ASPECT_RATIO = 128;

/** What a projector will take to encode pictures of `budget` cells. It reads only the file's header. */
export function measureProjector(path: string, options: { gpu: boolean; budget: number }): ProjectorMemory {
  return loadProjectorAddon().measure(loadAddon().projectorHost(), path, options.gpu, options.budget);
}

/** Opening one reads only its header, so any thread may have its own. The weights load at the first `encode`. */
export class Projector {
  readonly #native: NativeProjector;
  #queue: Promise<unknown> = Promise.resolve();

  /** Throws if the file is damaged, or was made for another model. */
  constructor(path: string, { model, gpu, threads }: ProjectorOptions) {
    const host = loadAddon().projectorHost(model);
    this.#native = new (loadProjectorAddon().Projector)(host, path, gpu, threads);
  }

  /** Whether the cells of a chunk see each other. Such a chunk is a step of its own, so it must fit a batch. */
  get bidirectional(): boolean {
    return this.#native.bidirectional;
  }

  /** The GPU that the encoder runs on, or null for the CPU. */
  get gpu(): string | null {
    return this.#native.gpu;
  }

  /**
   * What stands for a picture in a prompt, with the model's own markers. Its chunks of cells hold at most `budget`
   * together, or else the fewest that the model can take.
   */
  layOut(size: Size, budget: number): PictureChunk[] {
    return this.#native.layOut(this.#view(size, budget));
  }

  /** The rows of each chunk of cells in the layout of a PNG or JPEG. Pictures are encoded in turn, on another thread. */
  encode(
    picture: Size & { bytes: Uint8Array },
    budget: number,
    { signal, onProgress }: EncodeOptions = {},
  ): Promise<Float32Array<ArrayBuffer>[]> {
    const cancel = (): void => this.#native.cancel();
    const encoding = this.#queue.then(async () => {
      signal?.throwIfAborted();
      signal?.addEventListener('abort', cancel);
      try {
        return await this.#native.encode(picture.bytes, this.#view(picture, budget), onProgress);
      } catch (error) {
        signal?.throwIfAborted();
        throw error;
      } finally {
        signal?.removeEventListener('abort', cancel);
      }
    });
    this.#queue = encoding.catch(() => undefined);
    return encoding;
  }

  /** Most encoders keep to a budget by themselves. Those that cut a picture into tiles get a smaller picture. */
  #view({ width, height }: Size, budget: number): View {
    const longest = Math.max(width, height);
    const viewAt = (side: number): View => {
      const scaled = (length: number): number =>
        Math.max(Math.round((length * side) / longest), Math.ceil(side / MOST_ASPECT_RATIO));
      return { width: scaled(width), height: scaled(height), budget };
    };
    const cellsAt = (side: number): number =>
      this.#native.layOut(viewAt(side)).reduce((sum, chunk) => sum + ('cells' in chunk ? chunk.cells : 0), 0);

    if (cellsAt(longest) <= budget) return viewAt(longest);
    const allowed = Math.max(budget, cellsAt(1));
    let [fits, exceeds] = [1, longest + 1];
    while (exceeds - fits > 1) {
      const side = (fits + exceeds) >> 1;
      if (cellsAt(side) <= allowed) fits = side;
      else exceeds = side;
    }
    return viewAt(fits);
  }
}
