interface Options {
  /** What is expected before any trial. It may itself be a rate that goes on learning. */
  prior: { readonly chance: number };
  /** How many trials the prior is worth. */
  weight: number;
  /** About how many of the last trials count. */
  memory: number;
}

/** How often drafted tokens of one kind have lately been accepted. */
export class AcceptanceRate {
  readonly #options: Options;
  #hits = 0;
  #trials = 0;

  constructor(options: Options) {
    this.#options = options;
  }

  get chance(): number {
    const { prior, weight } = this.#options;
    return (this.#hits + weight * prior.chance) / (this.#trials + weight);
  }

  record(hit: boolean): void {
    const kept = 1 - 1 / this.#options.memory;
    this.#hits = this.#hits * kept + Number(hit);
    this.#trials = this.#trials * kept + 1;
  }
}
