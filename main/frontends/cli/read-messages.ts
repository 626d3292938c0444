import { EventEmitter, on } from 'node:events';
import type { Interface, Key } from 'node:readline';
import { draw } from './terminal.ts';

/** While this mode is on, a terminal marks where a paste starts and ends. */
const BRACKETED_PASTE = { on: '\x1b[?2004h', off: '\x1b[?2004l' };

/** Prompts for one message after another until the terminal closes. A newline in a paste does not send. */
export async function* readMessages(terminal: Interface): AsyncGenerator<string, void> {
  const entered = new EventEmitter();
  const state = { pasting: false, closed: false, lines: Array<string>() };
  process.stdin.on('keypress', (_text: string, { name }: Key) => {
    if (name === 'paste-start' || name === 'paste-end') state.pasting = name === 'paste-start';
  });
  terminal.on('line', (line) => {
    state.lines.push(line);
    if (!state.pasting) entered.emit('message', state.lines.splice(0).join('\n'));
  });
  terminal.on('close', () => {
    state.closed = true;
    entered.emit('close');
  });
  const prompt = (): void => {
    if (state.closed) return;
    process.stderr.write('\n');
    terminal.prompt(true);
  };

  if (terminal.terminal) draw(process.stderr, BRACKETED_PASTE.on);
  try {
    prompt();
    for await (const [message] of on(entered, 'message', { close: ['close'] }) as AsyncIterable<[string]>) {
      if (state.closed) break;
      if (message.trim() !== '') yield message;
      prompt();
    }
  } finally {
    if (terminal.terminal) draw(process.stderr, `${BRACKETED_PASTE.off}\n`);
  }
}
