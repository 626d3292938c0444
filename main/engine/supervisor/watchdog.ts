import type { Answer, Calls, Effort } from '../protocol/calls.ts';

export const TICK_MS = 5000;
/** For a reply that neither advances nor is being worked on. A GPU's step shows no effort, so it must fit in this. */
export const IDLE_MINUTES = 2;
/** For any call that does not advance, however hard the process works. */
export const SILENT_MINUTES = 30;
/** Less than this is what idle threads cost. */
const WORK_MS = 1000;

interface Watched {
  pending: () => (keyof Calls)[];
  askPulse: () => void;
  onHang: (reason: string) => void;
}

/** Whether the text thread gives this answer by itself, as it can while the decode thread hangs. */
export function isFromTextThread(method: keyof Calls, answer: Answer): boolean {
  if (method === 'count' || answer.type === 'error') return true;
  const event = answer.type === 'event' && answer.event;
  if (typeof event !== 'object' || !('type' in event)) return false;
  return (
    event.type === 'notice' || event.type === 'prepared' || (event.type === 'frame' && event.frame.step === 0)
  );
}

/**
 * Tells an engine that hangs from one that is slow, by asking what effort it makes while it gives no answer.
 * It counts its own ticks and never reads a clock, so a night that the computer sleeps through is one tick.
 */
export class Watchdog {
  readonly #watched: Watched;
  #timer: NodeJS.Timeout | undefined;
  #silentTicks = 0;
  #idleTicks = 0;
  #lastWork: Effort = { processorMs: 0, diskReads: 0 };

  constructor(watched: Watched) {
    this.#watched = watched;
  }

  /** Ticks until no call is pending. */
  watch(): void {
    this.#timer ??= setInterval(this.#tick, TICK_MS).unref();
  }

  onAnswer(): void {
    this.#silentTicks = this.#idleTicks = 0;
  }

  /** The text thread's answer is no sign of life from the decode thread, so it does not count while a reply is pending. */
  onTextThreadAnswer(): void {
    if (!this.#watched.pending().includes('generate')) this.#silentTicks = 0;
  }

  onPulse(effort: Effort): void {
    const { processorMs, diskReads } = this.#lastWork;
    if (effort.processorMs < processorMs + WORK_MS && effort.diskReads === diskReads) return;
    this.#lastWork = effort;
    this.#idleTicks = 0;
  }

  readonly #tick = (): void => {
    const { pending, askPulse, onHang } = this.#watched;
    const methods = pending();
    if (methods.length === 0) {
      clearInterval(this.#timer);
      this.#timer = undefined;
      return;
    }
    // A load may wait for another process, and an embedding keeps the pulse from being answered.
    if (methods.includes('generate')) this.#idleTicks++;
    this.#silentTicks++;
    if (minutesOf(this.#idleTicks) >= IDLE_MINUTES) onHang(hung(`did nothing for ${IDLE_MINUTES} minutes`));
    else if (minutesOf(this.#silentTicks) >= SILENT_MINUTES)
      onHang(hung(`gave no answer for ${SILENT_MINUTES} minutes`));
    else askPulse();
  };
}

function minutesOf(ticks: number): number {
  return (ticks * TICK_MS) / 60_000;
}

function hung(symptom: string): string {
  return `The engine hung: it ${symptom}, and was stopped. Try again, and it starts afresh.`;
}
