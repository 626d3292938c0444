import type { JobEvent } from '../../jobs/reply-job.ts';

const DIVERGED =
  'The reply gave way to the app, and did not repeat exactly when it was written again. Send the request again.';

/** What a reproducible reply has given out, so that it can be written again and only the rest be passed on. */
export class Replay {
  /** For each event its token, or else its type. */
  readonly #given: (number | string)[] = [];
  #position = 0;

  /** Whether the reply has yet to get back to where it was. */
  get isBehind(): boolean {
    return this.#position < this.#given.length;
  }

  restart(): void {
    this.#position = 0;
  }

  /** Whether an event is new. Throws if it is not what came the first time. */
  isNew(event: JobEvent): boolean {
    if (event.type === 'error') return true;
    const mark =
      event.type === 'draw' ? event.draw.token : event.type === 'forced' ? event.token : event.type;
    if (!this.isBehind) {
      this.#position = this.#given.push(mark);
      return true;
    }
    if (this.#given[this.#position] !== mark) throw new Error(DIVERGED);
    this.#position++;
    return false;
  }
}
