import type { Outcome } from '../../contract/activity.ts';
import { Live } from '../support/live.ts';
import { Tally } from '../support/outcomes.ts';
import { Log, type LogOptions } from './log.ts';

/** Kinds with this prefix describe the loaded model, so a new message replaces the old one and its count. */
const MODEL_PREFIX = 'model.';
/** A kind that is worded in more ways than this, as by the names of many models, loses its oldest line. */
const MOST_WORDINGS = 8;
const COUNT_INTERVAL_MS = 200;

/** What the app has really been doing: a tally of dispatch outcomes, and the log. */
export class Activity {
  /** A new kind or message shows at once; counts, which can rise with every token, a few times a second. */
  readonly outcomes = new Live<Outcome[]>([]);
  readonly log: Log;
  readonly #tally = new Tally();
  #pendingCounts: NodeJS.Timeout | undefined;

  constructor(options: LogOptions = {}) {
    this.log = new Log(options);
  }

  /** Adds `outcome.count` to its line. The first of each kind is logged; later ones only count. */
  record(outcome: Outcome): void {
    const { lines } = this.#tally;
    const isFirst = !lines.values().some(({ kind }) => kind === outcome.kind);
    if (!this.#tally.add(outcome)) {
      this.#pendingCounts ??= setTimeout(this.#publish, COUNT_INTERVAL_MS).unref();
      return;
    }
    const wordings = [...lines].filter(([, { kind }]) => kind === outcome.kind);
    const isOfModel = outcome.kind.startsWith(MODEL_PREFIX);
    for (const [key] of wordings.slice(0, isOfModel ? -1 : -MOST_WORDINGS)) lines.delete(key);
    if (isOfModel || isFirst) this.log.info(outcome.logged ?? outcome.message);
    this.#publish();
  }

  /** Drops the kinds that start with `prefix`, once what they describe is gone. */
  forget(prefix: string): void {
    const { lines } = this.#tally;
    for (const [key, { kind }] of lines) if (kind.startsWith(prefix)) lines.delete(key);
    this.#publish();
  }

  readonly #publish = (): void => {
    clearTimeout(this.#pendingCounts);
    this.#pendingCounts = undefined;
    this.outcomes.set([...this.#tally.lines.values()]);
  };
}
