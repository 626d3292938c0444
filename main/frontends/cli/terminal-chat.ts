import { EventEmitter, on } from 'node:events';
import { createInterface, type Interface, type Key } from 'node:readline';
import type { Message } from '../../../contract/chats.ts';
import { textParts, type Part } from '../../../contract/parts.ts';
import { newMessage } from '../../store/tables/messages.ts';
import { messageOf } from '../../support/errors.ts';
import type { Turn } from '../../workspace/chats/turn.ts';
import { draw, drawingOn } from './terminal.ts';
import type { Transcript } from './transcript.ts';

/**
 * Takes turns with the user until Ctrl-D, Ctrl-C on an empty line, or `signal`. What is `attached` goes with the
 * first message that is answered. Nothing is stored.
 */
export async function chatInTerminal(
  turnAfter: (history: Message[]) => Turn,
  attached: Part[],
  transcript: Transcript,
  signal: AbortSignal,
): Promise<void> {
  // The prompt goes to stderr, so that stdout holds the replies and nothing else.
  const output = drawingOn(process.stderr);
  const terminal = createInterface({ input: process.stdin, output, prompt: '> ', signal });
  const history: Message[] = [];
  let reply: AbortController | undefined;
  const interrupt = (): void => {
    if (reply) reply.abort();
    else if (terminal.line === '') terminal.close();
    else for (const name of ['e', 'u']) terminal.write(null, { ctrl: true, name });
  };
  terminal.on('SIGINT', interrupt).on('close', () => reply?.abort());

  if (attached.length > 0) transcript.note('What you attached goes with your first message.');
  transcript.note('Ctrl-C stops a reply, and Ctrl-D leaves.');
  for await (const text of readMessages(terminal)) {
    const { signal: stop } = (reply = new AbortController());
    try {
      const parts = [...(history.length === 0 ? attached : []), ...textParts(text)];
      const question = newMessage({ role: 'user', parts });
      const turn = turnAfter([...history, question]);
      await transcript.show(turn.resolved, (listener) => turn.run(stop, listener));
      history.push(question, turn.row);
      if (turn.row.status === 'stopped') transcript.note('Stopped.');
    } catch (error) {
      // The message stays out of the history, since it may be the cause. The up arrow brings it back.
      process.stderr.write(`${messageOf(error)}\n`);
    }
    reply = undefined;
  }
}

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
