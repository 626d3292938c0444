import { isDeepStrictEqual } from 'node:util';
import { Live } from './live.ts';

const INTERVAL_MS = 1000;

/** A live value that other processes change without telling us. It is read again for as long as anyone watches. */
export class Polled<T> extends Live<T> {
  readonly #read: () => T;

  constructor(read: () => T) {
    super(read());
    this.#read = read;
  }

  refresh(): void {
    const value = this.#read();
    if (!isDeepStrictEqual(value, this.value)) this.set(value);
  }

  override async *watch(signal?: AbortSignal): AsyncGenerator<T, void> {
    this.refresh();
    const timer = setInterval(() => {
      try {
        this.refresh();
      } catch {
        // The last value stands. Whoever next acts on it reads afresh, and is told what is wrong.
      }
    }, INTERVAL_MS).unref();
    try {
      yield* super.watch(signal);
    } finally {
      clearInterval(timer);
    }
  }
}
