import { createInterface } from 'node:readline';
import type { Message } from '../../../contract/chats.ts';
import { textOf } from '../../../contract/parts.ts';
import type { GenerationEvent } from '../../inference/generation.ts';
import { messageOf } from '../../support/errors.ts';
import { readMessages } from './read-messages.ts';
import { drawingOn } from './terminal.ts';
import type { Transcript } from './transcript.ts';

export type Turn = Pick<Message, 'role' | 'content'>;
type Answer = (turns: Turn[], signal: AbortSignal) => AsyncIterable<GenerationEvent>;

/** Takes turns with the user until Ctrl-D, Ctrl-C on an empty line, or `signal`. Nothing is stored. */
export async function chatInTerminal(
  answer: Answer,
  transcript: Transcript,
  signal: AbortSignal,
): Promise<void> {
  // The prompt goes to stderr, so that stdout holds the replies and nothing else.
  const output = drawingOn(process.stderr);
  const terminal = createInterface({ input: process.stdin, output, prompt: '> ', signal });
  const turns: Turn[] = [];
  let reply: AbortController | undefined;
  const interrupt = (): void => {
    if (reply) reply.abort();
    else if (terminal.line === '') terminal.close();
    else for (const name of ['e', 'u']) terminal.write(null, { ctrl: true, name });
  };
  terminal.on('SIGINT', interrupt).on('close', () => reply?.abort());

  transcript.note('Ctrl-C stops a reply, and Ctrl-D leaves.');
  for await (const content of readMessages(terminal)) {
    reply = new AbortController();
    try {
      const question: Turn = { role: 'user', content };
      const { parts, finishReason } = await transcript.show(answer([...turns, question], reply.signal));
      turns.push(question, { role: 'assistant', content: textOf(parts) });
      if (finishReason === 'cancelled') transcript.note('Stopped.');
    } catch (error) {
      // The message stays out of the history, since it may be the cause. The up arrow brings it back.
      process.stderr.write(`${messageOf(error)}\n`);
    }
    reply = undefined;
  }
}
