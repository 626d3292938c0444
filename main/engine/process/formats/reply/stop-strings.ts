import { checkStops, partialMatchLength } from '../held-text.ts';

/** Passes text on up to the first stop string, holding back whatever may turn out to be the start of one. */
export class StopStrings {
  /** The stop string that ended the text. */
  found: string | undefined;
  readonly #stops: readonly string[];
  #held = '';

  constructor(stops: readonly string[]) {
    checkStops(stops);
    this.#stops = stops;
  }

  push(piece: string): string {
    if (this.found !== undefined) return '';
    const text = this.#held + piece;
    const starts = this.#stops.map((stop) => text.indexOf(stop)).filter((index) => index >= 0);
    const stopped = starts.length > 0;
    const end = stopped ? Math.min(...starts) : text.length - partialMatchLength(text, this.#stops);
    if (stopped) this.found = this.#stops.find((stop) => text.startsWith(stop, end));
    this.#held = stopped ? '' : text.slice(end);
    return text.slice(0, end);
  }

  /** Releases the held text. Call it at the reply's end, and before text in which no stop string counts. */
  end(): string {
    const held = this.#held;
    this.#held = '';
    return held;
  }
}
