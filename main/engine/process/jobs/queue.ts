import { RequestError } from '../../../inference/request-error.ts';
import type { GenerationRequest } from '../../../inference/generation.ts';

/** How many requests from the API, and how many from the app, may wait for a slot. */
export const QUEUE_LENGTH = 64;

/** Whose text some tokens are, which decides who may reuse them and whether they may reach the disk. */
export type Provenance = Pick<GenerationRequest, 'origin' | 'owner' | 'ephemeral'>;

export interface Ticket {
  id: number;
  /** The app is the default. */
  origin?: 'app' | 'api';
}

export function isFromApi({ origin }: Pick<Ticket, 'origin'>): boolean {
  return origin === 'api';
}

/**
 * The user's own work and the API are two privacy scopes. Tokens are reused only within one scope, since a reused
 * prefix shows in `cached_tokens` and in timing, and would let a caller confirm what a chat said.
 */
export function inSameScope(first: Pick<Ticket, 'origin'>, second: Pick<Ticket, 'origin'>): boolean {
  return isFromApi(first) === isFromApi(second);
}

/** Requests that wait: the app's, then the API's, each in the order of arrival and each with its own bound. */
export class Queue<Entry extends Ticket> {
  #entries: readonly Entry[] = [];

  /** A change to the queue leaves a list that was taken earlier as it is. */
  get entries(): readonly Entry[] {
    return this.#entries;
  }

  /** `vacancies` is how many of the entries are about to leave for a free slot. */
  add(entry: Entry, vacancies: number): void {
    const peers = this.#entries.filter((other) => inSameScope(other, entry));
    if (peers.length >= QUEUE_LENGTH + vacancies) {
      const message = `The model is busy, and ${QUEUE_LENGTH} requests are already waiting for it. Try again shortly.`;
      throw new RequestError('busy', message);
    }
    this.#order([...this.#entries, entry]);
  }

  /** For a request that had started, and so goes before those that have not. */
  putBack(entry: Entry): void {
    this.#order([entry, ...this.#entries]);
  }

  remove(id: number): void {
    this.#entries = this.#entries.filter((entry) => entry.id !== id);
  }

  #order(entries: Entry[]): void {
    this.#entries = entries.sort((first, second) => Number(isFromApi(first)) - Number(isFromApi(second)));
  }
}
