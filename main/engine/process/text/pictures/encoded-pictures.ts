import { isFromApi, type Provenance } from '../../jobs/queue.ts';
import type { PromptCache } from '../disk-cache/prompt-cache.ts';

/** The most that rows take in memory, beyond those of the pictures that are being read. */
const MOST_BYTES = 256e6;

type Rows = Float32Array<ArrayBuffer>;

export interface Encoded {
  rows: Rows;
  source: 'memory' | 'disk' | 'encoder';
}

/**
 * What the encoder has made of pictures, in memory and on disk. A KV cache serves a picture only after the very same
 * prefix, while its rows serve it anywhere. Like that cache, they are reused only within a privacy scope.
 */
export class EncodedPictures {
  readonly #disk: Pick<PromptCache, 'readPicture' | 'writePicture'> | undefined;
  readonly #mostBytes: number;
  /** By scope and key, the longest unused first. */
  readonly #kept = new Map<string, { rows: Rows; owners: Set<string | undefined> }>();
  readonly #erased = new Set<string | undefined>();
  /** Each scope encodes in turn. So none encodes a picture twice, and the app waits for at most one of the API's. */
  readonly #turns = new Map<string, Promise<unknown>>();

  constructor(disk?: Pick<PromptCache, 'readPicture' | 'writePicture'>, mostBytes = MOST_BYTES) {
    this.#disk = disk;
    this.#mostBytes = mostBytes;
  }

  /** `key` stands for all that the rows depend on. */
  async get(key: string, request: Provenance, encode: () => Promise<Rows>): Promise<Encoded> {
    const scope = isFromApi(request) ? 'api' : 'app';
    const name = `${scope} ${key}`;
    const keep = (rows: Rows, source: Encoded['source']): Encoded => {
      if (!this.#erased.has(request.owner)) {
        this.#remember(name, rows, request.owner);
        void this.#disk?.writePicture(key, rows, request);
      }
      return { rows, source };
    };
    const recall = (): Encoded | undefined => {
      const kept = this.#kept.get(name);
      return kept && keep(kept.rows, 'memory');
    };

    const recalled = recall();
    if (recalled) return recalled;
    const stored = await this.#disk?.readPicture(key, request);
    if (stored) return keep(stored, 'disk');
    const turn = Promise.allSettled([this.#turns.get(scope)]).then(
      async () => recall() ?? keep(await encode(), 'encoder'),
    );
    // The queue must not hold on to the rows.
    this.#turns.set(scope, turn.then(Boolean, Boolean));
    return turn;
  }

  /** Drops the pictures of erased chats, and keeps none that their requests have yet to finish. */
  forget(owners: readonly string[]): void {
    for (const owner of owners) this.#erased.add(owner);
    for (const [name, kept] of this.#kept)
      if (!kept.owners.isDisjointFrom(this.#erased)) this.#kept.delete(name);
  }

  #remember(name: string, rows: Rows, owner: string | undefined): void {
    const owners = new Set(this.#kept.get(name)?.owners).add(owner);
    this.#kept.delete(name);
    this.#kept.set(name, { rows, owners });
    let bytes = this.#kept.values().reduce((sum, kept) => sum + kept.rows.byteLength, 0);
    for (const [oldest, kept] of this.#kept) {
      if (bytes <= this.#mostBytes) break;
      this.#kept.delete(oldest);
      bytes -= kept.rows.byteLength;
    }
  }
}
