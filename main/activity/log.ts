import { setTimeout as sleep } from 'node:timers/promises';
import electronLog from 'electron-log/node.js';
import type { LogLine } from '../../contract/activity.ts';
import { PRIVATE_FILE } from '../support/files.ts';
import { Live } from '../support/live.ts';

export interface LogOptions {
  /** Without a file, the lines are kept in memory alone. */
  file?: string;
  /** Hears each line as it is written. The command line prints them on stderr. */
  echo?: (line: LogLine) => void;
}

const RECENT_LINES = 2000;
const BATCH_INTERVAL_MS = 100;

/** The app's log: a file that electron-log rotates, and the recent lines for the Activity panel. */
export class Log {
  readonly #logger: ReturnType<typeof electronLog.create>;
  readonly #echo: LogOptions['echo'];
  readonly #ring: LogLine[] = [];
  /** How many lines have been written, which is also the next line's id. */
  readonly #written = new Live(0);
  #refused = false;

  constructor({ file, echo }: LogOptions) {
    this.#echo = echo;
    this.#logger = electronLog.create({ logId: 'gesso' });
    const { transports } = this.#logger;
    // The console transport prints INFO on stdout, which belongs to a command's results.
    transports.console.level = false;
    // The default logger's is where electron-log prints a stack trace for each line that a file refuses.
    electronLog.transports.console.writeFn = (): void => {
      if (this.#refused) return;
      this.#refused = true;
      this.warn('The log file cannot be written. Check that its disk has room.');
    };
    transports.file.writeOptions = { flag: 'a', mode: PRIVATE_FILE, encoding: 'utf8' };
    if (file === undefined) transports.file.level = false;
    else transports.file.resolvePathFn = () => file;
  }

  info(text: string): void {
    this.#write('info', text);
  }

  warn(text: string): void {
    this.#write('warn', text);
  }

  error(text: string): void {
    this.#write('error', text);
  }

  /** Yields the recent lines, then the new ones in batches. A watcher that falls far behind skips the oldest. */
  async *watch(signal?: AbortSignal): AsyncGenerator<LogLine[], void> {
    let next = 0;
    for await (const written of this.#written.watch(signal)) {
      const lines = this.#ring.filter(({ id }) => id >= next && id < written).sort((a, b) => a.id - b.id);
      next = written;
      yield lines;
      await sleep(BATCH_INTERVAL_MS);
    }
  }

  #write(level: LogLine['level'], text: string): void {
    const line = { id: this.#written.value, time: Date.now(), level, text };
    this.#ring[line.id % RECENT_LINES] = line;
    this.#written.set(line.id + 1);
    this.#echo?.(line);
    this.#logger[level](text);
  }
}
