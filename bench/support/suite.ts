import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** One measurement of ours beside a peer's, taken in the same run. */
export interface Row {
  name: string;
  unit: string;
  ours: number;
  /** Null, like `peer_name` and `speedup`, where there is nothing to compare with. */
  peer: number | null;
  peer_name: string | null;
  /** Above 1 when we are faster. */
  speedup: number | null;
  /** The code path that ran, in a few words. */
  dispatch: string;
  /** The 95% interval of `speedup`. */
  interval?: [low: number, high: number];
  note?: string;
}

/** A row that has nothing to compare with. */
export function alone(name: string, unit: string, ours: number, dispatch: string, note?: string): Row {
  return { name, unit, ours, peer: null, peer_name: null, speedup: null, dispatch, note };
}

export interface SuiteOptions {
  quick: boolean;
  /** Narrows a suite that exports `PARTS` to some of them. */
  parts?: string[];
  /** These are for a suite that lists them in its `FLAGS`. */
  model?: string[];
  rounds?: number;
  peer?: string;
}

export type Suite = (options: SuiteOptions) => Promise<Row[]>;

/** An empty folder, which is removed when it is disposed of. */
export function scratchFolder(): Disposable & { path: string } {
  return mkdtempDisposableSync(join(tmpdir(), 'gesso-bench-'));
}
