import { flushSync } from 'react-dom';
import { create } from 'zustand';
import type { Chat, ChatEvent } from '../../contract/chats.ts';
import { subscribe } from '../connection/connection.ts';
import { advance, startStream, type Stream } from './stream.ts';
import { messageOf } from '../components/toasts.ts';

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
