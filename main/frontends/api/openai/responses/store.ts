import { mediaIn, type InlineImage } from '../../core/media.ts';
import { MOST_BYTES } from '../../http/body.ts';
import { ApiError } from '../../http/errors.ts';
import type { Pace } from '../../http/pace.ts';
import type { GivenItem, Item } from './items.ts';

const MAX_RESPONSES = 256;
const MAX_CHARACTERS = 32_000_000;
const MAX_IMAGE_CHARACTERS = 256_000_000;
const ONLY_LATEST = 'Gesso keeps only the latest, and none over a restart.';

interface Stored {
  response: object;
  /** The whole conversation, with the response's own output. */
  items: Item[];
  /** Without those of its images. */
  characters: number;
  images: InlineImage[];
}

/** The latest responses, for requests that refer to one and do not repeat it. They are never written to disk. */
export class ResponseStore {
  readonly #responses = new Map<string, Stored>();
  #characters = 0;

  async save(id: string, response: object, items: Item[], pace: Pace): Promise<void> {
    let characters = 0;
    for await (const piece of pace.json([response, items])) characters += piece.length;
    const images = [...mediaIn(items)].flatMap(({ media: { content } }) =>
      typeof content === 'string' ? [] : [content],
    );
    this.#responses.set(id, { response, items, characters, images });
    this.#characters += characters;
    for (const oldest of this.#responses.keys()) {
      if (this.#isWithinLimits()) break;
      this.delete(oldest);
    }
  }

  get(id: string, param: string | null = null): Stored {
    const stored = this.#responses.get(id);
    if (!stored) throw new ApiError('not_found', `The response "${id}" was not found. ${ONLY_LATEST}`, param);
    return stored;
  }

  delete(id: string): void {
    this.#characters -= this.get(id).characters;
    this.#responses.delete(id);
  }

  /** Puts each item in the place of a reference to it. */
  resolve(given: GivenItem[]): Item[] {
    let known: Map<unknown, Item> | undefined;
    let characters = 0;
    return given.map((item) => {
      if (item.type !== 'item_reference') return item;
      known ??= new Map(
        [...this.#responses.values()].flatMap(({ items }) => items.map((one) => [one.id, one])),
      );
      const found = known.get(item.id);
      if (!found)
        throw new ApiError('not_found', `The item "${item.id}" was not found. ${ONLY_LATEST}`, 'input');
      // A short request could otherwise refer to one long item thousands of times.
      if ((characters += JSON.stringify(found).length) <= MOST_BYTES.besidesImages) return found;
      throw new ApiError(
        'request_too_large',
        'The items that input refers to are larger than a body may be.',
        'input',
      );
    });
  }

  /** The responses of one conversation share its images, so each counts once. */
  #isWithinLimits(): boolean {
    if (this.#responses.size > MAX_RESPONSES || this.#characters > MAX_CHARACTERS) return false;
    const images = new Set(this.#responses.values().flatMap((stored) => stored.images));
    return images.values().reduce((sum, { base64 }) => sum + base64.length, 0) <= MAX_IMAGE_CHARACTERS;
  }
}
