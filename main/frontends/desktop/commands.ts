import { EventEmitter, on } from 'node:events';
import type { Command } from '../../../contract/app.ts';

/** Carries the menu's commands to the page. */
export class CommandChannel {
  readonly #events = new EventEmitter<{ command: [Command] }>();
  /** On macOS the menu works with no window open, so a command may have to wait for the page to load. */
  #waiting: Command | undefined;

  send(command: Command): void {
    if (!this.#events.emit('command', command)) this.#waiting = command;
  }

  async *receive(signal?: AbortSignal): AsyncGenerator<Command, void> {
    try {
      const commands = on(this.#events, 'command', { signal }) as AsyncIterable<[Command]>;
      if (this.#waiting) this.send(this.#waiting);
      this.#waiting = undefined;
      for await (const [command] of commands) yield command;
    } catch (error) {
      if (!signal?.aborted) throw error;
    }
  }
}
