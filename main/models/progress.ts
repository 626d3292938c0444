import type { Transfer } from '../../contract/transfers.ts';

/** Where a download or an import stands. `notes` holds every note so far, and only ever grows. */
export type TransferProgress = Pick<Transfer, 'title' | 'phase' | 'completed' | 'total' | 'notes'>;

export interface ResolveOptions {
  signal?: AbortSignal;
  /** Never called if there is nothing to fetch or to look for. It may be called for every chunk. */
  onProgress?: (progress: TransferProgress) => void;
  /** Names the folder that a download fills, for a caller that may later want it deleted. */
  onStaged?: (staging: string) => void;
}

/** One request for a model: how it is cancelled, and how its steps tell the caller about themselves. */
export class Task {
  readonly signal: AbortSignal;
  readonly onStaged: ResolveOptions['onStaged'];
  readonly #onProgress: ResolveOptions['onProgress'];
  #progress: TransferProgress = { title: '', phase: 'resolving', completed: 0, total: 0, notes: [] };

  constructor({ signal = new AbortController().signal, onProgress, onStaged }: ResolveOptions = {}) {
    this.signal = signal;
    this.onStaged = onStaged;
    this.#onProgress = onProgress;
  }

  /** Whether there has been anything to download or convert. */
  get hasBegun(): boolean {
    return this.#progress.title !== '';
  }

  begin(title: string): void {
    this.#update({ title, phase: 'resolving', completed: 0, total: 0 });
  }

  advance(phase: Transfer['phase'], completed: number, total: number): void {
    this.#update({ phase, completed, total });
  }

  note(text: string): void {
    const { notes } = this.#progress;
    if (!notes.includes(text)) this.#update({ notes: [...notes, text] });
  }

  #update(change: Partial<TransferProgress>): void {
    this.#progress = { ...this.#progress, ...change };
    this.#onProgress?.(this.#progress);
  }
}

const WINDOW_MS = 5000;
/** Over a shorter time, a rate says little. */
const SETTLE_MS = 1000;

/** The recent speed of a download. It leaves out whatever had arrived before its first sample. */
export class SpeedMeter {
  #samples: { time: number; bytes: number }[] = [];

  /** Bytes a second up to now, or undefined while it is too soon to say. */
  measure(bytes: number, time = performance.now()): number | undefined {
    const startedAgain = bytes < (this.#samples.at(-1)?.bytes ?? 0);
    const firstKept = this.#samples.findLastIndex((sample) => time - sample.time >= WINDOW_MS);
    this.#samples = startedAgain ? [] : this.#samples.slice(Math.max(firstKept, 0));
    const [first = { time, bytes }] = this.#samples;
    this.#samples.push({ time, bytes });
    return time - first.time < SETTLE_MS ? undefined : ((bytes - first.bytes) / (time - first.time)) * 1000;
  }
}
