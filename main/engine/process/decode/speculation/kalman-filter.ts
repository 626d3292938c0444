/** A quantity to be estimated. All but its value are standard deviations. */
export interface Unknown {
  value: number;
  /** How far off the first value may be, by itself. */
  spread: number;
  /** How far off it may be together with the others that have this. */
  shared: number;
  /** How far it moves between two observations. */
  wander: number;
}

/** An observation counts for no more than one that is this many deviations off, so that a stall moves little. */
const OUTLIER = 2.5;

/** An extended Kalman filter for quantities that wander, and are observed through one number at a time. */
export class KalmanFilter {
  readonly values: number[];
  readonly #unknowns: readonly Unknown[];
  #covariance: number[][];

  constructor(unknowns: readonly Unknown[]) {
    this.values = unknowns.map(({ value }) => value);
    this.#unknowns = unknowns;
    this.#covariance = unknowns.map(({ spread, shared }, row) =>
      unknowns.map((other, column) => shared * other.shared + (row === column ? spread ** 2 : 0)),
    );
  }

  /** `slopes` say how the observed number depends on each value, and `surprise` how far it was from what they predict. */
  observe(slopes: readonly number[], surprise: number, noise: number): void {
    const along = (row: readonly number[]): number =>
      row.reduce((sum, entry, index) => sum + entry * (slopes[index] ?? 0), 0);
    const links = this.#covariance.map(along);
    const variance = along(links) + noise ** 2;
    const limit = OUTLIER * Math.sqrt(variance);
    const believed = Math.min(Math.max(surprise, -limit), limit);
    const gains = links.map((link) => link / variance);
    for (const [index, gain] of gains.entries())
      this.values[index] = (this.values[index] ?? 0) + gain * believed;
    this.#covariance = this.#covariance.map((entries, row) =>
      entries.map(
        (entry, column) =>
          entry - (gains[row] ?? 0) * (links[column] ?? 0) + (row === column ? this.#growth(row, entry) : 0),
      ),
    );
  }

  /** What is never observed grows no more uncertain than it was at first. */
  #growth(index: number, variance: number): number {
    const { spread = 0, shared = 0, wander = 0 } = this.#unknowns[index] ?? {};
    return variance < spread ** 2 + shared ** 2 ? wander ** 2 : 0;
  }
}
