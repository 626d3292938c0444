import { setInterval } from 'node:timers/promises';

/** Main takes a process for hung if it neither works nor answers. */
const REMINDER_MS = 30_000;

/** Keeps this process's model off the processor, while the app needs that for another. */
export class Standby {
  #holds = 0;
  #over: PromiseWithResolvers<undefined> | undefined;

  /** Settles at once unless the model stands by. */
  get over(): Promise<unknown> {
    return this.#over?.promise ?? Promise.resolve();
  }

  /** Until `signal` aborts. `tell` hears whether the model stands by, at each change and now and then meanwhile. */
  async hold(signal: AbortSignal, tell: (on: boolean) => void): Promise<void> {
    this.#holds++;
    const over = (this.#over ??= Promise.withResolvers());
    try {
      tell(true);
      for await (const on of setInterval(REMINDER_MS, true, { signal })) tell(on);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      if (--this.#holds === 0) {
        over.resolve(undefined);
        this.#over = undefined;
        tell(false);
      }
    }
  }
}
