import type { Outcome } from '../../contract/activity.ts';

/** A path that ran as it should. */
export function info(kind: string, message: string, general?: string): Outcome {
  return { kind, message, count: 1, level: 'info', ...(general && { general }) };
}

/** A fallback or a loss. The message gives the cause and, where there is one, the cure. */
export function warning(kind: string, message: string, general?: string): Outcome {
  return { ...info(kind, message, general), level: 'warning' };
}

/** Counts outcomes, a line for each wording, so that every line is true of all that it counts. */
export class Tally {
  readonly lines = new Map<string, Outcome>();

  /** Returns whether that began a line or reworded one. */
  add(outcome: Outcome): boolean {
    const wording = outcome.general ?? outcome.logged ?? outcome.message;
    const key = `${outcome.kind} ${wording}`;
    const known = this.lines.get(key);
    const message = known && known.message !== outcome.message ? wording : outcome.message;
    this.lines.set(key, { ...outcome, message, count: outcome.count + (known?.count ?? 0) });
    return message !== known?.message;
  }
}
