import { LIMITS } from '../../http/body.ts';
import { ApiError } from '../../http/errors.ts';
import type { Pace } from '../../http/pace.ts';
import type { GivenItem, Item } from './items.ts';

const MAX_RESPONSES = 256;
const MAX_CHARACTERS = 32_000_000;
const ONLY_LATEST = 'Gesso keeps only the latest, and none over a restart.';

interface Stored {
  response: object;
  /** The whole conversation, with the response's own output. */
  items: Item[];
  characters: number;
}

/** The latest responses, for requests that refer to one and do not repeat it. They are never written to disk. */
export class ResponseStore {
  readonly #responses = new Map<string, Stored>();
  #characters = 0;

  async save(id: string, response: object, items: Item[], pace: Pace): Promise<void> {
    let characters = 0;
    for await (const piece of pace.json([response, items])) characters += piece.length;
    this.#responses.set(id, { response, items, characters });
    this.#characters += characters;
    for (const oldest of this.#responses.keys()) {
      if (this.#responses.size <= MAX_RESPONSES && this.#characters <= MAX_CHARACTERS) break;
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
      if ((characters += JSON.stringify(found).length) <= LIMITS.bytes) return found;
      throw new ApiError(
        'request_too_large',
        'The items that input refers to are larger than a body may be.',
        'input',
      );
    });
  }
}
