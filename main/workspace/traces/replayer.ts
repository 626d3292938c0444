import type { Activity } from '../../activity/activity.ts';
import { SpareProcess } from '../../engine/supervisor/spare-process.ts';
import type { Replay, ReplayInput } from '../../sampler/types.ts';

const IDLE_MS = 120_000;

/** Main cannot load the sampler, so steps are replayed in an engine process with no model, which leaves when idle. */
export class Replayer {
  readonly #process: SpareProcess;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(activity: Activity) {
    this.#process = new SpareProcess(activity);
  }

  replay(input: ReplayInput): Promise<Replay> {
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => void this.release(), IDLE_MS).unref();
    return this.#process.running().ask('replay', input);
  }

  release(): Promise<void> {
    clearTimeout(this.#idleTimer);
    return this.#process.stop('The preview was cancelled.');
  }
}
