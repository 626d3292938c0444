import type { Outcome } from '../../../../../contract/activity.ts';
import { now } from '../../../../support/clock.ts';
import { Tally } from '../../../../support/outcomes.ts';

const REPORT_INTERVAL_MS = 250;

/** One request's outcomes. A new line is reported at once; counts, which rise with every token, in batches. */
export class OutcomeTally {
  readonly #report: (outcomes: Outcome[]) => void;
  readonly #totals = new Tally();
  readonly #unreported = new Tally();
  #reportedAt = 0;

  constructor(report: (outcomes: Outcome[]) => void) {
    this.#report = report;
  }

  get totals(): Outcome[] {
    return [...this.#totals.lines.values()];
  }

  add(...outcomes: Outcome[]): void {
    const { size } = this.#totals.lines;
    for (const outcome of outcomes) {
      this.#totals.add(outcome);
      this.#unreported.add(outcome);
    }
    if (this.#totals.lines.size > size || now() - this.#reportedAt >= REPORT_INTERVAL_MS) this.flush();
  }

  flush(): void {
    if (this.#unreported.lines.size === 0) return;
    this.#report([...this.#unreported.lines.values()]);
    this.#unreported.lines.clear();
    this.#reportedAt = now();
  }
}
