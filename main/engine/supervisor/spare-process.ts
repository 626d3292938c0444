import type { Activity } from '../../activity/activity.ts';
import { EngineProcess } from './engine-process.ts';

/** An engine process that holds no model. It starts when it is needed, and again after it has died or been stopped. */
export class SpareProcess {
  readonly #activity: Activity;
  #process: EngineProcess | undefined;

  constructor(activity: Activity) {
    this.#activity = activity;
  }

  running(): EngineProcess {
    if (this.#process) return this.#process;
    const process = (this.#process = new EngineProcess(this.#activity));
    void process.ended.then(() => {
      if (this.#process === process) this.#process = undefined;
    });
    return process;
  }

  /** Calls under way fail with `reason`. */
  async stop(reason: string): Promise<void> {
    const process = this.#process;
    this.#process = undefined;
    await process?.kill(reason);
  }
}
