import { createHash } from 'node:crypto';
import type { Outcome } from '../../../../../contract/activity.ts';
import { formatCount } from '../../../../../contract/format.ts';
import type { Picture } from '../../../../../contract/images.ts';
import { versionOf } from '../../../../gguf/on-disk.ts';
import { RequestError } from '../../../../inference/request-error.ts';
import { messageOf } from '../../../../support/errors.ts';
import { info, warning } from '../../../../support/outcomes.ts';
import type { CellChunk } from '../../addon/projector-addon.ts';
import { Projector, type EncodeOptions, type ProjectorOptions } from '../../addon/projector.ts';
import type { MediaRows } from '../../jobs/messages.ts';
import type { PictureLayout } from '../../jobs/plans.ts';
import type { Provenance } from '../../jobs/queue.ts';
import type { EncodedPictures } from './encoded-pictures.ts';

export interface VisionSetup extends ProjectorOptions {
  path: string;
  budget: number;
  /** Whether the user set the budget. */
  isChosen: boolean;
  batchSize: number;
}

/** A picture as one model takes it. */
export interface LaidOutPicture {
  picture: Picture;
  /** A digest of the picture, the projector and the budget. */
  key: string;
  layout: PictureLayout;
  /** The media spans of the layout. */
  tiles: (CellChunk & { hash: string })[];
  /** Of all its tiles. */
  cells: number;
}

interface Opened {
  projector: Projector;
  budget: number;
  /** What tells this projector's file from any other. */
  identity: unknown;
}

const FROM_CACHE = {
  memory: info('image.cached.memory', 'Taking an encoded image from memory'),
  disk: info('image.cached.disk', 'Taking an encoded image from the prompt cache on disk'),
};

/** How one loaded model sees. Its projector is opened for the first picture, and loads for the first that it encodes. */
export class Vision {
  readonly encoded: EncodedPictures;
  readonly #setup: VisionSetup;
  #opened: Opened | undefined;

  constructor(setup: VisionSetup, encoded: EncodedPictures) {
    this.#setup = setup;
    this.encoded = encoded;
  }

  /** What is true of every request that has a picture. */
  get outcomes(): Outcome[] {
    const { budget } = this.#open();
    if (!this.#setup.isChosen || budget === this.#setup.budget) return [];
    const message = `An image gets at most ${formatCount(budget, 'token')}, since this model reads it in one batch. A larger batch size would allow more.`;
    return [warning('image.budget-capped', message)];
  }

  /** It takes only the picture's size. */
  layOut(picture: Picture): LaidOutPicture {
    const { projector, budget, identity } = this.#open();
    const key = createHash('sha256')
      .update(JSON.stringify([picture.hash, identity, budget]))
      .digest('hex');
    const tiles: LaidOutPicture['tiles'] = [];
    const layout = projector.layOut(picture, budget).map((chunk) => {
      if ('tokens' in chunk) return chunk.tokens;
      if (projector.bidirectional) this.#checkBatch(chunk.cells);
      const hash = `${key}.${tiles.length}`;
      tiles.push({ ...chunk, hash });
      return { hash, cells: chunk.cells, positions: chunk.positions };
    });
    return { picture, key, layout, tiles, cells: tiles.reduce((sum, { cells }) => sum + cells, 0) };
  }

  /** The rows of each tile, from a cache or else from the encoder. */
  async see(
    { picture, key, tiles, cells }: LaidOutPicture,
    request: Provenance,
    options: EncodeOptions,
  ): Promise<{ tiles: MediaRows[]; outcome: Outcome }> {
    const { projector, budget } = this.#open();
    const { rows, source } = await this.encoded.get(key, request, async () => {
      try {
        return joined(await projector.encode(picture, budget, options));
      } catch (error) {
        throw this.#failure('could not encode an image', error);
      }
    });
    const { bidirectional, gpu } = projector;
    const width = rows.length / cells;
    let end = 0;
    return {
      tiles: tiles.map(({ hash, coordinates, cells: own }) => {
        const embeddings = rows.subarray(end, (end += own * width));
        return { hash, embeddings, coordinates, bidirectional };
      }),
      outcome: source === 'encoder' ? encodedOutcome(gpu, cells) : FROM_CACHE[source],
    };
  }

  #open(): Opened {
    if (this.#opened) return this.#opened;
    const { path, budget, batchSize } = this.#setup;
    try {
      const projector = new Projector(path, this.#setup);
      const most = projector.bidirectional ? Math.min(budget, batchSize) : budget;
      return (this.#opened = { projector, budget: most, identity: [path, versionOf([path])] });
    } catch (error) {
      throw this.#failure('cannot be used, so the model sees no images', error);
    }
  }

  #checkBatch(cells: number): void {
    if (cells <= this.#setup.batchSize) return;
    const message = `This model reads an image's ${formatCount(cells, 'token')} in one batch. Raise its batch size to at least that.`;
    throw new RequestError('invalid', message);
  }

  #failure(what: string, cause: unknown): Error {
    return new Error(`The projector ${this.#setup.path} ${what}: ${messageOf(cause)}`, { cause });
  }
}

function encodedOutcome(gpu: string | null, cells: number): Outcome {
  const general = `Encoding an image on ${gpu ?? 'the CPU'}`;
  const kind = gpu === null ? 'image.encoded.cpu' : 'image.encoded.gpu';
  return info(kind, `${general}, as ${formatCount(cells, 'token')}`, general);
}

function joined(parts: Float32Array[]): Float32Array<ArrayBuffer> {
  const whole = new Float32Array(parts.reduce((sum, { length }) => sum + length, 0));
  let start = 0;
  for (const part of parts) {
    whole.set(part, start);
    start += part.length;
  }
  return whole;
}
