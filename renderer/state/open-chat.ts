import { flushSync } from 'react-dom';
import { create } from 'zustand';
import { mergeFrames, type Frame } from '../../contract/canvas.ts';
import type { Chat, ChatEvent, Message, ReplyEvent } from '../../contract/chats.ts';
import { appendParts, type Part } from '../../contract/parts.ts';
import { subscribe } from '../connection/connection.ts';

import { messageOf } from '../components/toasts.ts';

interface Mark {
  tokenCount: number;
  drawnAt: number;
}

/** A reply so far. */
export interface Stream {
  messageId: string;
  parts: Part[];
  /** The share of the prompt that the model has read, once it has said. */
  read: number | null;
  /** Whether it is encoding a picture. */
  looking?: boolean;
  /** Tokens per second since `mark`'s predecessor, renewed slowly enough to be read. */
  speed: number | null;
  mark: Mark | null;
  /** A diffusion model's canvas, as one frame. */
  draft: Frame | undefined;
}

const SPEED_INTERVAL_MS = 500;

interface OpenChat {
  chat: Chat | null;
  /** The reply that is being written. It is kept apart so that a token redraws nothing else. */
  stream: Stream | null;
  error: string | null;
}

const CLOSED: OpenChat = { chat: null, stream: null, error: null };

export const useOpenChat = create<OpenChat>(() => CLOSED);

/** Keeps the objects of the messages that have not changed, so that those are not drawn again. */
function sharing(chat: Chat, previous: Chat | null): Chat {
  const messages = chat.messages.map((message) => {
    const known = previous?.messages.find(({ id }) => id === message.id);
    return known && JSON.stringify(known) === JSON.stringify(message) ? known : message;
  });
  return { ...chat, messages };
}

/** Keeps the store up to date with one chat, until the returned function is called. */
export function watchChat(chatId: string): () => void {
  let stream: Stream | null = null;
  let frame: number | null = null;

  // Drawing inside the frame's own callback shows a token in the very next frame, and once however many came.
  function draw(): void {
    frame = null;
    flushSync(() => {
      useOpenChat.setState({ stream });
    });
  }

  function receive(event: ChatEvent): void {
    if (event.type === 'snapshot') {
      const last = event.chat.messages.at(-1);
      stream = last?.status === 'streaming' ? startStream(last, event.chat.draft, stream) : null;
      useOpenChat.setState({ chat: sharing(event.chat, useOpenChat.getState().chat), stream, error: null });
    } else if (stream) {
      stream = advance(stream, event);
      frame ??= requestAnimationFrame(draw);
    }
  }

  const unsubscribe = subscribe(
    (client, options) => client.chats.watch({ chatId, paged: true }, options),
    receive,
    (error) => {
      useOpenChat.setState({ ...CLOSED, error: messageOf(error) });
    },
  );
  return () => {
    unsubscribe();
    if (frame !== null) cancelAnimationFrame(frame);
    useOpenChat.setState(CLOSED);
  };
}

/** A snapshot may come in the middle of a reply. Its text is the truth, and the measurements carry on. */
function startStream({ id, parts }: Message, draft: Frame | undefined, previous: Stream | null): Stream {
  if (previous?.messageId === id) return { ...previous, parts, draft };
  return { messageId: id, parts, read: null, speed: null, mark: null, draft };
}

export function advance(stream: Stream, event: ReplyEvent): Stream {
  if (event.type === 'reading')
    return { ...stream, read: event.completed / event.total, looking: event.picture };
  if (event.type === 'frame')
    return { ...stream, draft: mergeFrames(stream.draft ?? event.frame, event.frame) };

  const grown = { ...stream, parts: appendParts(stream.parts, event.parts) };
  const mark = { tokenCount: event.tokenCount, drawnAt: event.drawnAt };
  // The count falls when a loop is cut.
  if (!stream.mark || mark.tokenCount < stream.mark.tokenCount) return { ...grown, mark };
  const elapsed = mark.drawnAt - stream.mark.drawnAt;
  if (elapsed < SPEED_INTERVAL_MS) return grown;
  return { ...grown, mark, speed: ((mark.tokenCount - stream.mark.tokenCount) * 1000) / elapsed };
}
